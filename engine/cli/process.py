"""A command's own process: its output streams, and the signals that end it."""

import codecs
import io
import json
import os
import signal
import sys
import unicodedata
from typing import TextIO

HANG_UPS = [getattr(signal, n) for n in ("SIGHUP", "SIGTERM", "SIGBREAK") if hasattr(signal, n)]
STAND_INS = {
    **dict(zip("−–—‘’“”·×→▁▂▃▄▅▆▇█", "---''\"\"-x>_.:-=+*#", strict=True)),
    **{"±": "+/-", "≥": ">=", "≤": "<="},
}
"""For an encoding that lacks them, as a redirected stream's does on Windows."""

_json_stream: TextIO | None = None


class Ended(KeyboardInterrupt):
    """The terminal was closed, or the command was told to end. It acts as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def set_up(*, is_json: bool) -> None:
    codecs.register_error("stand_in", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="stand_in")
    for number in HANG_UPS:
        # Under nohup it is ignored, and must stay so.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _end)
    if is_json and sys.stdout and sys.stderr:
        _reserve_standard_output()


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1), file=_json_stream, flush=True)


def drop_unwritable() -> None:
    """Discard what a closed pipe or terminal will not take, or Python complains as it exits."""
    for stream in filter(None, (_json_stream, sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _reserve_standard_output() -> None:
    """Send whatever else is printed, even by C code or at exit, to standard error."""
    global _json_stream
    _json_stream = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr


def _end(number: int, _: object) -> None:
    # A closing terminal sends its signal twice, and the second must not cut the cancelling short.
    for one in HANG_UPS:
        signal.signal(one, signal.SIG_IGN)
    raise Ended(number)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    sign = error.object[error.start]
    plain = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
    return STAND_INS.get(sign, plain or "?"), error.start + 1
