"""be-great: a pretrained language model, tuned on the rows as sentences in shuffled order."""

import io
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import be_great.great
import numpy as np
import pandas as pd
import torch
from transformers import TrainerCallback

from engine.data.encoder import Encoded
from engine.data.numeric import Floats
from engine.errors import Refusal
from engine.generators.great.sentences import Sentences
from engine.generators.protocol import Progress, Training, Value
from engine.torch_state import fast_arithmetic, hardware_facts, seeded

# be-great's own defaults for sampling.
ROWS_AT_ONCE = 100
TEMPERATURE = 0.7
HOPELESS = 1000
"""After this many rows with none valid, there is no use in waiting for the deadline."""


@dataclass(frozen=True)
class Great:
    tuned: Any
    sentences: Sentences
    length: int
    """Tokens enough for the longest row."""
    deadline: int
    facts: dict[str, Value]

    def sample(self, rows: int, seed: int) -> Floats:
        # be-great's own loop has no end while few rows are valid, and lets invented levels through.
        end = time.monotonic() + self.deadline
        valid: list[list[float]] = []
        drawn = 0
        with seeded(seed), fast_arithmetic():
            while len(valid) < rows:
                if drawn and (time.monotonic() > end or (drawn >= HOPELESS and not valid)):
                    raise Refusal(
                        f"great wrote {len(valid)} valid rows of the {rows} needed: "
                        f"{len(valid) / drawn:.1%} of its {drawn} tries were valid. "
                        f"Raise great.epochs, or great.deadline (now {self.deadline} seconds)."
                    )
                valid.extend(filter(None, map(self.sentences.parse, self._write())))
                drawn += ROWS_AT_ONCE
        self.facts["valid_share"] = len(valid) / drawn
        return np.array(valid[:rows], dtype=float)

    def _write(self) -> list[str]:
        model, tokenizer = self.tuned.model, self.tuned.tokenizer
        openings = self.tuned._get_start_sampler("", None).get_start_tokens(ROWS_AT_ONCE)
        prompts = torch.tensor(openings, device=model.device)
        tokens = model.generate(
            input_ids=prompts,
            attention_mask=(prompts != tokenizer.pad_token_id).long(),
            max_length=self.length,
            do_sample=True,
            temperature=TEMPERATURE,
            pad_token_id=tokenizer.pad_token_id,
        )
        return tokenizer.batch_decode(tokens, skip_special_tokens=True)


def fit(table: Encoded, training: Training) -> Great:
    sentences = Sentences(table)
    words = sentences.words()
    # Each drawn row opens with a real value of this column.
    opening = sentences.names[-1 if table.target is None else table.target]
    with (
        TemporaryDirectory() as folder,
        seeded(training.seed),
        fast_arithmetic(),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        patch.object(be_great.great, "ChugProgressCallback", lambda: _Reporter(training.report)),
    ):
        tuned = _load(training, folder)
        length = _length(words, tuned)
        trainer = tuned.fit(words, conditional_col=opening, random_conditional_col=False)
    tuned.model.eval()
    facts: dict[str, Value] = {
        # A folder's name alone: the rest of its path may name the user.
        "model": Path(tuned.llm).name,
        "updates": trainer.state.global_step,
        **hardware_facts(),
    }
    return Great(tuned, sentences, length, int(str(training.settings["deadline"])), facts)


def _load(training: Training, folder: str) -> Any:
    name = str(training.settings["model"])
    try:
        return be_great.great.GReaT(
            str(Path(name).expanduser()) if name.startswith("~") else name,
            experiment_dir=folder,
            epochs=training.settings["epochs"],
            seed=training.seed,
            save_strategy="no",
            logging_steps=1,
        )
    except (OSError, ValueError) as error:
        raise Refusal(
            f"great could not load the model {name!r}. great.model must be a folder that holds "
            "a language model, or the name of one on Hugging Face, which needs the internet once."
        ) from error


def _length(words: pd.DataFrame, tuned: Any) -> int:
    """The tokens in a row of each column's longest value, and a few to spare."""
    clauses = ([f" {name} is {word}," for word in words[name].unique()] for name in words)
    length = 8 + sum(max(map(len, tuned.tokenizer(column)["input_ids"])) for column in clauses)
    most = tuned.model.config.max_position_embeddings
    if length > most:
        raise Refusal(
            f"As a sentence, a row of this table takes up to {length} tokens, and great's model "
            f"reads at most {most}. Leave out some columns, or choose tabula."
        )
    return length


class _Reporter(TrainerCallback):
    """Stands in for be-great's progress bar."""

    def __init__(self, report: Callable[[Progress], None]) -> None:
        self._report = report

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            losses = {"loss": logs["loss"]}
            self._report(Progress(state.epoch, state.num_train_epochs, state.global_step, losses))
