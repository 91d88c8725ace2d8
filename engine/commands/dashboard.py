"""`synthscope`: serve the dashboard."""

import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from engine.store.database import Store


def run(arguments: Namespace) -> int:
    """Through `streamlit run`, which alone reads the settings that lie beside the script."""
    Store()  # An unusable store is refused here, in one line.
    package = Path(__file__).resolve().parents[1]
    folder = package / "_dashboard" if (package / "_dashboard").is_dir() else package.parent
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(folder / "app.py")]
    # Flags outrank the environment, where another app's STREAMLIT_SERVER_ADDRESS may linger.
    command += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    command += [f"--server.port={arguments.port}"] if arguments.port else []
    command += ["--server.headless=true"] if arguments.no_browser else []
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(sys.executable, command)
