"""A store of format 1, as the first release wrote it from tables of our own making.

Beside it lie that release's own records and verdicts, and the SHA-256 of its export.
"""

import json
import tarfile

from tests.tables import ROOT

FOLDER = ROOT / "tests" / "store"
RECORDED = json.loads((FOLDER / "format_1.json").read_text())
RUNS = {name: run["id"] for name, run in RECORDED["runs"].items()}


def unpack(folder):
    """Give the store's home. The files that its runs were made from lie beside it."""
    with tarfile.open(FOLDER / "format_1.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            path = folder / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return folder / "home"
