"""The review step's choice of what tells patients apart, and its question where that is unclear."""

import streamlit as st

from engine.api.review import Description, Review, Reviewed
from engine.ingest.choices import NO_PATIENT, NO_VISIT
from pages.parts.shell import fields
from pages.parts.shell.state import Held
from pages.parts.shell.text import literal


def patient_picker(review: Review, names: list[str], description: Description | None) -> None:
    """Draw it even without a description, so that a refused choice can be taken back."""
    chosen, found = review.choices.patient, description.patients if description else None
    options = list(dict.fromkeys([NO_PATIENT, *filter(None, [chosen]), *names]))
    fields.select(
        "Patient",
        options,
        Held("table_patient", chosen, lambda name: review.choose(patient=name)),
        is_optional=True,
        titles=lambda name: "One row each" if name == NO_PATIENT else name,
        placeholder=f"Found: {', '.join(found.columns) if found else 'one row each'}",
        help="The column that tells patients apart. A patient's rows stay on one side of the "
        "split, and count as one patient in the privacy checks.",
        width=190,
    )


def visit_picker(review: Review, found: Reviewed) -> None:
    """Draw it where whole patients will be made, or a refused choice must be taken back."""
    chosen, schema = review.choices.visit, found.schema
    if not (chosen or (schema and schema.patient)):
        return
    fields.select(
        "Visit time",
        list(dict.fromkeys([NO_VISIT, *filter(None, [chosen]), *found.names])),
        Held("table_visit", chosen, lambda name: review.choose(visit=name)),
        is_optional=True,
        titles=lambda name: "No order" if name == NO_VISIT else name,
        placeholder=f"Found: {(schema and schema.visit) or 'no order'}",
        help="The number or date that orders a patient's rows. Two eyes have no order.",
        width=170,
    )


def patient_question(review: Review, description: Description) -> None:
    patients = description.patients
    if patients is None or patients.is_sure:
        return
    answers = {
        ",".join(patients.columns): f"Yes, there are {patients.count:,} patients",
        NO_PATIENT: "No, each row is a different patient",
    }
    with st.container(border=True):
        fields.question(
            f"**Do rows with {literal(patients.sameness)} belong to one patient?**",
            answers,
            Held("table_linked", None, lambda answer: review.choose(patient=answer)),
        )
        st.caption(
            "Until you answer, the privacy checks and exports count such rows as one patient. "
            "A label that few such groups have is then missing from an export, which says so."
        )
