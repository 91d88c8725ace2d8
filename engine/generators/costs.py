"""Rough seconds for a generator to fit and draw its replicates, on one core and once imported.

The constants come from timing simulated tables of 500 to 100,000 rows and 11 or 100 columns.
"""

import math
from collections.abc import Mapping

from engine.generators.declaration import Size
from engine.generators.protocol import Value

MATCHED_BLOCK = 20_000
NETWORK_BATCH = 500
TABULA_BATCH = 64
PAPER_EPOCHS = 300
GREAT_SENTENCES = 12_000
MOST_GREAT_EPOCHS = 40


def independent(size: Size) -> float:
    return (size.cells + size.drawn_cells) * 5e-8


def matched(size: Size) -> float:
    columns, calibrated = size.columns, min(size.columns + size.levels, max(500, 2 * size.columns))
    fitting = columns * (8e-3 + columns * 1e-5 + size.levels * 4e-6) + size.cells * 3e-7
    fitting += min(size.rows, 30_000) * columns * (3e-6 + columns * 2e-8)
    # Only some tables need local models, which take five times this. Their size does not tell.
    fitting += (size.rows >= 4000) * min(columns, 12) * min(size.rows, 40_000) * 1e-5
    blocks = size.replicates * math.ceil((size.made or size.rows) / MATCHED_BLOCK)
    calibrating = blocks * (columns * 3e-3 + calibrated**2 * 5e-6)
    drawing = size.drawn_rows * (columns * 4e-7 + calibrated**2 * 3e-10)
    trading = size.outcome * (blocks * columns * 2e-3 + size.drawn_rows * 1e-5)
    return fitting + calibrating + drawing + trading


def cart(size: Size) -> float:
    fitting = size.columns * 1e-3 + size.cells * (4e-7 + size.columns * 3e-8)
    return fitting + size.levels * size.columns * 3e-6 + size.drawn_cells * 1.5e-7


def whole_patients(size: Size) -> float:
    """Estimate what filling in the visits adds. Most is tuning, on one block of each table."""
    tuning = (size.replicates + 1) * size.columns * (0.03 + min(size.rows, 20_000) * 1e-5)
    return tuning + (size.cells + size.drawn_cells) * 1e-6


def synthpop(size: Size) -> float:
    fitting = size.replicates * size.cells * (1e-5 + size.columns * 7e-7)
    return 1 + fitting + size.drawn_cells * 5e-6


def copula(size: Size) -> float:
    fitting = size.columns * 1e-2 + size.cells * 1.6e-6
    return fitting + size.replicates * size.columns * 2e-3 + size.drawn_cells * 1e-7


def gan(size: Size) -> float:
    return _network(size, max(size.rows // NETWORK_BATCH, 1) * (0.009 + _outputs(size) * 3.3e-4))


def tvae(size: Size) -> float:
    return _network(size, max(size.rows / NETWORK_BATCH, 1) * (0.0025 + _outputs(size) * 2.7e-4))


def diffusion(size: Size) -> float:
    updates = min(200 + size.rows, 30_000)
    return updates * (2e-3 + size.columns * 2e-5) + size.drawn_rows * 6e-5


def tabula(size: Size) -> float:
    if size.settings["size"] == "paper":
        passes = int(size.settings["epochs"] or PAPER_EPOCHS)
        return size.cells * passes * 5e-3 + size.drawn_cells * 3e-3
    if epochs := size.settings["epochs"]:
        updates = int(epochs) * math.ceil(size.rows / TABULA_BATCH)
    else:
        updates = min(50 + size.rows // 6, 2500)
    if size.settings["size"] == "distilgpt2":
        return updates * size.columns * 0.11 + size.drawn_cells * 5e-4
    drawing = size.drawn_cells * (3.5e-6 + size.columns * 1e-7)
    return updates * size.columns * 6.5e-4 + drawing


def great_epochs(settings: Mapping[str, Value], rows: int) -> int:
    """Give the epochs that were set, or else enough to learn the sentences' form and content."""
    return int(settings["epochs"] or min(math.ceil(GREAT_SENTENCES / rows), MOST_GREAT_EPOCHS))


def great(size: Size) -> float:
    epochs = great_epochs(size.settings, size.rows)
    return 5 + size.cells * epochs * 8e-3 + size.drawn_cells * 4e-3


def _outputs(size: Size) -> float:
    """In numeric columns, for each of which a network has about ten outputs."""
    return size.columns + size.levels / 10


def _network(size: Size, seconds_an_epoch: float) -> float:
    preparing = size.columns * 0.05 + size.cells * 3e-5
    drawing = size.replicates * size.columns * 1.5e-3 + size.drawn_rows * _outputs(size) * 1e-6
    return preparing + size.epochs * seconds_an_epoch + drawing
