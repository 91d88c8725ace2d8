"""One file of a Kaggle dataset, known by its SHA-256 and fetched once."""

import hashlib
import logging
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SECONDS = 30.0


class WrongFile(Exception):
    """Kaggle sent something else."""


@dataclass(frozen=True)
class KaggleFile:
    dataset: str
    version: int
    """The one that is tried first. The checksum decides, so the newest may serve too."""
    name: str
    sha256: str

    def path(self) -> Path:
        """Find it in kagglehub's cache, which needs no network, or else download it."""
        from kagglehub.config import get_cache_folder

        cached = Path(get_cache_folder(), "datasets", self.dataset).glob(f"versions/*/{self.name}")
        return next(filter(self._is_right, cached), None) or self._download_in_time()

    def _is_right(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256

    def _download_in_time(self) -> Path:
        result: Future[Path] = Future()

        def fetch() -> None:
            try:
                result.set_result(self._download())
            except Exception as error:
                result.set_exception(error)

        # kagglehub has no timeout of its own, and only a daemon thread can be left behind.
        threading.Thread(target=fetch, daemon=True).start()
        return result.result(SECONDS)

    def _download(self) -> Path:
        with suppress(Exception):
            return self._download_from(f"{self.dataset}/versions/{self.version}")
        return self._download_from(self.dataset)

    def _download_from(self, handle: str) -> Path:
        import kagglehub

        # Its progress notes go to standard output, where a command's results belong.
        logging.getLogger("kagglehub").setLevel(logging.CRITICAL)
        # A copy that it has cached is damaged, or `path` would have taken it.
        path = Path(kagglehub.dataset_download(handle, self.name, force_download=True))
        if not self._is_right(path):
            path.unlink()
            raise WrongFile
        return path
