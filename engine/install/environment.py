"""A virtual environment, and its record of what has been installed in it."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.errors import Refusal
from engine.versions import Version, numbers


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def python_version(self) -> Version:
        """Empty if its Python is not there or does not start, as after the system's upgrade."""
        with suppress(OSError):
            return numbers(self.run("--version").stdout)
        return ()

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.python), *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace")

    def pip(self, *arguments: str) -> bool:
        """Tell whether it succeeded. What goes wrong is printed by pip."""
        return subprocess.call([self.python, "-m", "pip", "--quiet", *arguments]) == 0

    @contextmanager
    def made_anew(self) -> Iterator[None]:
        """If the block fails, put the old one back: its Python may be away only for now."""
        is_ours = (self.folder / "pyvenv.cfg").exists() or not any(self.folder.glob("*"))
        if self.folder.is_symlink() or self.folder.is_file() or not is_ours:
            raise Refusal(f"{self.folder} is in the way. Move it, and try again.")
        with TemporaryDirectory(prefix=f"{self.folder.name}-", dir=self.folder.parent) as aside:
            old = self.folder.rename(Path(aside, "old")) if self.folder.exists() else None
            try:
                venv.create(self.folder, symlinks=os.name != "nt")
                yield
            except BaseException:
                shutil.rmtree(self.folder, ignore_errors=True)
                if old:
                    old.rename(self.folder)
                raise

    def ensure_pip(self) -> None:
        has_pip = self.run("-c", "import pip").returncode == 0
        if not has_pip and self.run("-m", "ensurepip", "--default-pip").returncode:
            package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
            raise Refusal(
                "This Python cannot put pip into an environment. On Debian or Ubuntu, run "
                f"`sudo apt install {package}`, and try again."
            )

    def recorded(self, name: str) -> str | None:
        path = self.folder / name
        return path.read_text("utf-8") if path.exists() else None

    def record(self, name: str, state: str) -> None:
        (self.folder / name).write_text(state, "utf-8")
