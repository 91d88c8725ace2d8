"""Find out which synthetic-data generator you can trust with a table, and get the data.

docs/python.md is the manual.
"""

from engine.api.comparison import Comparison
from engine.api.export import Export
from engine.api.functions import compare, evaluate, generate
from engine.api.listing import cancel, runs
from engine.errors import Refusal

__all__ = ["Comparison", "Export", "Refusal", "cancel", "compare", "evaluate", "generate", "runs"]
