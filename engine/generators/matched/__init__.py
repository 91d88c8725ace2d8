"""Our own generator: a model for each field, calibrated to the clear correlations.

docs/matched.md describes the method and its limits.
"""

from engine.generators.matched.model import fit

__all__ = ["fit"]
