"""Plotly figures and the HTML report: numbers in, figure out."""
