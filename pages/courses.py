"""Courses: do the patients change as the real ones do?"""

import streamlit as st

from engine.figures import courses
from engine.figures.tables import score_table
from engine.scores.courses import COURSES
from pages.parts.shell import fields, show
from pages.parts.shell.text import literal
from pages.parts.shell.view import about_table, open_view, pick_cell

show.heading("Courses", "Do the patients change as the real ones do?")
view = open_view()
results = view.results
if not results.schema.patient:
    show.empty(
        "This run's patients have no repeated visits. Upload a table with a patient column, or "
        "simulate `visits`.",
        link=True,
    )
linked = [result for result in results.cells if courses.has_courses(result)]
if not linked and results.cells and all(result.of(COURSES) for result in results.cells):
    show.empty("No table of this run links its rows by patient. Add `matched` or `cart`.")
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    result = pick_cell(linked)
    scored = result.of(COURSES)[0]
    names = list(scored.real.columns)
    first = scored.question.measure if scored.question else fields.FIRST
    name = fields.select("Column", names, about_table(view, "course"), first, width=280)

about = results.schema.name, result.label
if name:
    show.chart(view.once(view.figures.courses, name, result), "courses", *about)
    st.caption(
        f"Up to {courses.MOST_LINES} patients of each table, chosen at random. The thick line is "
        "the middle of all who were seen at that time, so those who leave can bend it. **The left "
        "shows real patients:** the report leaves it out."
    )
if question := scored.question:
    adjusted = f" Adjusted for {', '.join(question.adjust)}." if question.adjust else ""
    chosen = (
        ""
        if question.is_named
        else " This column has the clearest trend; for another, make it the target."
    )
    show.section(
        literal(f"The course of {question.measure}"), literal(courses.METHOD + adjusted + chosen)
    )
st.html(courses.summary_table(result))
if names:
    show.section("Each column", courses.PERSISTING)
    st.html(courses.columns_table(result))
show.section("Visits a patient")
show.chart(view.once(courses.visit_counts, result), "visit-counts", *about)
show.section("Every generator")
scores = [score for score in COURSES.scores if result.mean(score) is not None]
st.html(score_table(results, scores))
show.explain(*scores)
