"""Imported by the server that workers fork from: what it loads is warm in each of them.

The server would die of a library that does not load. That is passed over here, so that only the
tasks that need the library fail, and in its own words.
"""

import os
from contextlib import suppress
from importlib import import_module

from engine.importing import uncollected
from engine.jobs.slots import PRELOAD_VARIABLE

with suppress(Exception), uncollected():
    from engine.jobs.worker import EVERY_RUN_NEEDS

    for _module in (*EVERY_RUN_NEEDS, *os.environ.get(PRELOAD_VARIABLE, "").split()):
        with suppress(Exception):
            import_module(_module)
