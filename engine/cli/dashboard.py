"""`synthscope`: serve the dashboard."""

import os
import socket
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from engine.api.warming import open_store
from engine.errors import Refusal


def run(arguments: Namespace) -> int:
    """Serve through `streamlit run`, which alone reads the settings beside the script."""
    if arguments.host and not arguments.demo:
        raise Refusal("--host needs --demo: other machines are never served your own tables.")
    if arguments.clear:
        return _clear(arguments)
    # An unusable store is refused here, in one line.
    open_store(demo=arguments.demo)
    _check_address(arguments.host or "127.0.0.1", arguments.port or 0)
    package = Path(__file__).resolve().parents[1]
    folder = package / "_dashboard" if (package / "_dashboard").is_dir() else package.parent
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(folder / "app.py")]
    # Flags outrank the environment, where another app's STREAMLIT_SERVER_ADDRESS may linger.
    command += [f"--server.address={arguments.host or '127.0.0.1'}"]
    command += ["--browser.gatherUsageStats=false"]
    if arguments.host:
        command += ["--server.allowedHosts=*", f"--browser.serverAddress={_shown(arguments.host)}"]
    command += [f"--server.port={arguments.port}"] if arguments.port else []
    command += ["--server.headless=true"] if arguments.no_browser else []
    if arguments.demo:
        os.environ["SYNTHSCOPE_DEMO"] = "1"
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def _clear(arguments: Namespace) -> int:
    from engine.api.workspace import Workspace

    if not arguments.demo:
        raise Refusal("--clear needs --demo: it never deletes your own runs.")
    runs = Workspace(open_store(demo=True)).runs()
    for one in runs:
        one.delete()
    print(f"The demo is empty. Runs deleted: {len(runs)}.")
    return 0


def _check_address(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        why = getattr(error, "strerror", None) or "no such address"
        raise Refusal(
            f"The dashboard cannot listen at {host}{f', port {port}' * bool(port)}: "
            f"{why.partition(' (')[0]}. Choose another --port, or a --host of this machine."
        ) from error


def _shown(host: str) -> str:
    return "localhost" if host in ("0.0.0.0", "::") else host
