"""Whether torch and the other compiled libraries are built for this computer."""

import platform
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.versions import numbers

LONGEST_WINDOWS_FOLDER = 67
"""Past this, the longest of torch's paths exceeds Windows' 260 characters."""


@dataclass(frozen=True)
class Platform:
    system: str
    processor: str
    """The one that this Python is built for, which an emulator may hide from the system's."""
    release: tuple[int, ...] = ()
    """Of macOS, or of Linux's glibc."""
    has_long_paths: bool = True

    @classmethod
    def here(cls) -> "Platform":
        if sys.platform == "win32":
            return cls("Windows", sysconfig.get_platform(), has_long_paths=_has_long_paths())
        processor = platform.machine() if sys.maxsize > 2**32 else "32-bit"
        library, version = platform.libc_ver()
        release = version if library == "glibc" else platform.mac_ver()[0]
        return cls(platform.system(), processor, numbers(release))

    def obstacle(self, folder: Path) -> str | None:
        """Say why Synthscope cannot be installed in this folder; None if it can."""
        match self.system, self.processor:
            case "Linux", "x86_64" | "aarch64":
                if self.release < (2, 28):
                    return "Synthscope needs a Linux with glibc 2.28 or later, which Alpine lacks."
            case "Darwin", "arm64":
                # A Python built with old tools takes every recent macOS for 10.16.
                if (11,) <= self.release < (14,):
                    return f"Synthscope needs macOS 14 or later, and this is {self.release[0]}."
            case "Darwin", _:
                return (
                    "Synthscope cannot run on an Intel Mac. If this Mac has Apple silicon, use a "
                    "Python that is built for it."
                )
            case "Windows", "win-amd64":
                if len(str(folder)) > LONGEST_WINDOWS_FOLDER and not self.has_long_paths:
                    return (
                        "This folder's path is too long for Windows to hold torch's files. Move it "
                        "to a short one such as C:\\synthscope, or turn on Windows' long paths."
                    )
            case _:
                return (
                    f"Synthscope cannot run on {self.system} ({self.processor}). It needs 64-bit "
                    "Linux, a Mac with Apple silicon, or 64-bit Windows on Intel or AMD."
                )
        return None


def _has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        path = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    return False
