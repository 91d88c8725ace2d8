"""synthpop as a peer: the R package or, where that is absent, synthpop-py."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from functools import cache
from pathlib import Path

import pandas as pd

# Both print the seconds of the synthesis alone: not of starting, loading or files.
IN_R = """
suppressMessages(library(synthpop)); table <- read.csv("real.csv")
table[] <- lapply(table, function(x) if (length(unique(x)) <= 4) factor(x) else x)
seconds <- system.time(made <- syn(table, m = 10, seed = 1, print.flag = FALSE))[["elapsed"]]
write.csv(do.call(rbind, made$syn), "made.csv", row.names = FALSE); cat(seconds)
"""
IN_PYTHON = """
import time, pandas, synthpop
table = pandas.read_csv("real.csv")
table = table.astype({name: "category" for name in table if table[name].nunique() <= 4})
start = time.perf_counter(); model = synthpop.Synthesiser(random_seed=1); model.fit(table)
made = [model.generate(random_seed=seed) for seed in range(10)]
print(time.perf_counter() - start); pandas.concat(made).to_csv("made.csv", index=False)
"""


@cache
def peer() -> tuple[str, list[str]]:
    """Its name, and the command that runs it."""
    has_r = shutil.which("Rscript") is not None
    if (
        has_r
        and not subprocess.run(
            ["Rscript", "-e", "library(synthpop)"], capture_output=True
        ).returncode
    ):
        return "R synthpop", ["Rscript", "-e", IN_R]
    print("R's synthpop is not installed, so synthpop-py stands in for it.")
    # It needs pandas 3, and so an environment of its own.
    folder = Path(sys.prefix) / "synthpop-py"
    python = str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "synthpop-py"], check=True)
    return "synthpop-py", [python, "-c", IN_PYTHON]


def ten_tables(table: pd.DataFrame) -> tuple[float, list[pd.DataFrame]]:
    """The seconds that it took, and the tables. `table` is all numbers."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "real.csv"), index=False)
        printed = subprocess.check_output(peer()[1], cwd=folder, text=True)
        made = pd.read_csv(Path(folder, "made.csv"), names=list(table), header=0)
    starts = range(0, len(made), len(table))
    return float(printed.split()[-1]), [made.iloc[start : start + len(table)] for start in starts]
