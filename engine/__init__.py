"""Everything that Synthscope computes, stores and draws. Nothing here imports Streamlit."""
