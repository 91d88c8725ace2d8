"""What a cluster's worker does with a task. It has no store: events go back through Dask."""

import pickle
import threading

from distributed import Event, Queue, get_client
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.errors import Refusal
from engine.tasks import events
from engine.tasks.perform import perform

# Libraries that we wrap seed themselves through global state, so a process does one task at a time.
_one_at_a_time = threading.Lock()


def same(dataset: Dataset) -> Dataset:
    return dataset


def perform_remotely(channel: str, name: str, dataset: Dataset, packed: bytes) -> None:
    client = get_client()
    outbox, unwanted = Queue(channel, client=client), Event(name, client=client)

    def emit(event: events.Event) -> None:
        # Dask cannot stop a running task, so a training stops itself.
        if isinstance(event, events.TrainingLog) and unwanted.is_set():
            raise Refusal("Cancelled.")
        outbox.put(pickle.dumps((name, event)))

    with _one_at_a_time, threadpool_limits(1):
        perform(events.Task(dataset, *pickle.loads(packed)), emit)
