"""Running the store's work on a Dask cluster. The data travels; only this machine has the store."""

import pickle
import secrets
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, Event, Future, KilledWorker, Queue

from engine.errors import Refusal
from engine.jobs.launch import CLUSTER, free_lost_work, place_lock
from engine.jobs.remote import perform_remotely, same
from engine.store import queue
from engine.store.database import Store
from engine.store.recording import load_task, record
from engine.tasks.events import Failed, Finished

SECONDS_TO_CONNECT = 10
TASKS_A_WORKER = 2
"""In flight, so that no worker waits for this machine."""
TICK = 0.02


@contextmanager
def dispatching(store: Store, address: str) -> Iterator[str]:
    """Send the cluster, while open, the work of each run that has the place which this yields."""
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {address}.") from error
    free_lost_work(store)
    warnings.filterwarnings("ignore", "Sending large graph")
    place = CLUSTER + secrets.token_hex(4)
    with client, place_lock(store, place):
        dispatcher = _Dispatcher(store, client, place)
        dispatcher.start()
        try:
            yield place
        finally:
            dispatcher.stopping.set()
            dispatcher.join()
            queue.recover(store, place)


class _Dispatcher(threading.Thread):
    def __init__(self, store: Store, client: Client, place: str) -> None:
        super().__init__(daemon=True)
        self._store, self._client, self._place = store, client, place
        self.stopping = threading.Event()
        self._events = Queue(place, client=client)
        self._datasets: dict[str, Future] = {}
        self._flights: dict[str, tuple[list[str], Future]] = {}

    def run(self) -> None:
        try:
            while not self.stopping.wait(TICK):
                self._launch()
                self._receive()
                self._settle()
            for name in self._flights:
                Event(name, client=self._client).set()
        except Exception as error:  # The command must not wait for a dispatcher that has gone.
            cause = str(error) if isinstance(error, Refusal) else type(error).__name__
            queue.cancel_place(self._store, self._place, f"The cluster run stopped: {cause}")

    def _launch(self) -> None:
        room = TASKS_A_WORKER * max(len(self._client.nthreads()), 1)
        while len(self._flights) < room:
            taken = (queue.take(self._store, self._place, slow=slow) for slow in (False, True))
            if not (keys := next(filter(None, taken), None)):
                return
            if not (task := load_task(self._store, keys)):
                continue
            key = task.dataset.key
            if key not in self._datasets:
                # Submitted, not scattered: the scheduler can then replace a dead worker's copy.
                self._datasets[key] = self._client.submit(same, task.dataset, pure=False)
            name = f"synthscope-{secrets.token_hex(8)}"
            parts = (self._datasets[key], pickle.dumps((task.items, task.table)))
            future = self._client.submit(perform_remotely, self._place, name, *parts, key=name)
            self._flights[name] = keys, future

    def _receive(self) -> None:
        """A task that Dask repeats, after its worker died, delivers some things twice: no harm."""
        for message in self._events.get(batch=True):
            name, event = pickle.loads(message)
            if name in self._flights:
                record(self._store, self._flights[name][0], event)
                if isinstance(event, Finished | Failed):
                    del self._flights[name]

    def _settle(self) -> None:
        for name, (keys, future) in list(self._flights.items()):
            if future.status == "error":
                error = future.exception()
                died = isinstance(error, KilledWorker)
                reason = (
                    "Every worker that tried it died." if died else f"On the cluster: {error!r}"
                )
                queue.fail(self._store, keys, reason)
            elif future.status == "cancelled":
                raise Refusal("the scheduler was lost.")
            elif queue.is_abandoned(self._store, keys):
                Event(name, client=self._client).set()
                queue.put_back(self._store, keys)
            else:
                continue
            del self._flights[name]
