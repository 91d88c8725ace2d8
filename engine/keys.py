"""Keys and seeds, derived from names so that they never depend on order or on the worker."""

import hashlib
import json


def derive_key(*parts: object) -> str:
    """Derive a stable 32-character name for JSON-compatible values."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def derive_seed(*parts: object) -> int:
    """Derive a seed from 1 to 2**31 - 1: R takes nothing larger, and pytorch-tabular ignores 0."""
    return int(derive_key(*parts), 16) % (2**31 - 1) + 1
