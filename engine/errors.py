"""The one exception whose message is written for the user."""


class Refusal(Exception):
    """What was asked cannot be done. The message says why and what to do instead.

    Commands print it and exit with status 2; pages show it. It may be stored, so it never
    quotes a value from a column that could identify a patient.
    """


class Failure(Refusal):
    """The work was started, and a part of it that the answer needs failed. Commands exit with 1."""
