"""Starting the runner before a command has imported anything heavy."""

from engine.jobs.launch import wake
from engine.store.database import Store


def warm() -> None:
    wake(Store())
