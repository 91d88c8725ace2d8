"""be-great: a pretrained language model, tuned on the rows as sentences in shuffled order."""

import io
import random
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

import torch
from be_great import GReaT
from be_great.great_dataset import GReaTDataset
from transformers.activations import NewGELUActivation

from engine.data.encoder import Encoded
from engine.errors import Refusal
from engine.generators.costs import great_epochs
from engine.generators.great.sentences import Sentences
from engine.generators.great.vocabulary import Vocabulary
from engine.generators.neural.loop import Recipe, train_for, warm_then_to_zero
from engine.generators.neural.writing import UNSCORED, Writer, text_loss, write_on
from engine.generators.protocol import Training, Value
from engine.torch_state import device, fast_arithmetic, hardware_facts, seeded

RECIPE = Recipe(batch=8, rate=warm_then_to_zero(3e-4, warm_share=0.1), longest_gradient=1)
TEMPERATURE = 1.0
"""A lower one narrows every column."""
SPARE_TOKENS = 8


class Tuning(torch.nn.Module):
    """The pretrained model, and the table whose sentences it learns."""

    def __init__(self, name: str, table: Encoded) -> None:
        super().__init__()
        self._sentences = Sentences(table)
        words = self._sentences.words()
        loaded = _load(name)
        self._vocabulary = Vocabulary(loaded.tokenizer, words)
        self._length = self._vocabulary.longest + SPARE_TOKENS
        if self._length > (most := loaded.model.config.max_position_embeddings):
            raise Refusal(
                f"As a sentence, a row of this table takes up to {self._length} tokens, and "
                f"great's model reads at most {most}. Leave out some columns, or choose tabula."
            )
        self._vocabulary.cut(loaded.model)
        self.model = _streamlined(loaded.model)
        self._rows = GReaTDataset.from_pandas(words)
        self._rows.set_tokenizer(loaded.tokenizer)
        first = self._sentences.names[-1 if table.target is None else table.target]
        self._openings = loaded.tokenizer(list(f"{first} is " + words[first]))["input_ids"]
        self.numerals = self._sentences.numerals

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        """Compute the loss on the rows of these numbers, each in a new order of its columns."""
        sentences = [
            torch.tensor([*self._vocabulary.numbers(self._rows[row]["input_ids"]), Vocabulary.END])
            for row in rows.tolist()
        ]
        tokens = torch.nn.utils.rnn.pad_sequence(sentences, True, UNSCORED)
        return text_loss(self.model, tokens.to(self.model.device))

    def write(self, count: int) -> list[list[float] | None]:
        """Write rows, each opening with a real value of the target."""
        openings = list(map(self._vocabulary.numbers, random.choices(self._openings, k=count)))
        rows = write_on(self.model, openings, self._length, TEMPERATURE, Vocabulary.END)
        return [self._sentences.parse(self._vocabulary.text(row)) for row in rows]


def fit(table: Encoded, training: Training) -> Writer:
    name, rows = str(training.settings["model"]), len(table.values)
    epochs = great_epochs(training.settings, rows)
    with seeded(training.seed), fast_arithmetic():
        tuning = Tuning(name, table).to(device())
        tuning, progress = train_for(epochs, tuning, torch.arange(rows), RECIPE, training)
    facts: dict[str, Value] = {
        # A folder's name alone: the rest of its path may name the user.
        "model": Path(name).name,
        "epochs_trained": epochs,
        "updates": progress.updates,
        **hardware_facts(),
    }
    deadline = int(str(training.settings["deadline"]))
    return Writer("great", tuning.write, tuning.numerals, deadline, facts)


def _load(name: str) -> Any:
    try:
        with redirect_stderr(io.StringIO()):
            return GReaT(str(Path(name).expanduser()) if name.startswith("~") else name)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"great could not load the model {name!r}. great.model must be a folder that holds "
            "a language model, or the name of one on Hugging Face, which needs the internet once."
        ) from error


def _streamlined(model: Any) -> Any:
    """Switch dropout off, and choose the kernels that are quickest on short sentences."""
    model.set_attn_implementation("eager")
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
        elif isinstance(module, NewGELUActivation):
            model.set_submodule(name, torch.nn.GELU("tanh"))
    return model.float()
