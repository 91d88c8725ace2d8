"""A path as a user types it."""

import os
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """Expand `~`. Unlike Path's own, it takes `~$book.xlsx` for a name and not for a user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
