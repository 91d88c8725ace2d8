import subprocess
import sys

import pytest

from engine.errors import Refusal
from engine.generators.declaration import Size
from engine.generators.registry import GENERATORS, generator_named
from tests.tables import ROOT


def test_reading_the_registry_and_its_remedies_loads_nothing_heavy():
    script = (
        "import sys; from engine.generators.registry import GENERATORS;"
        "[generator.remedy() for generator in GENERATORS.values()];"
        "print({'torch', 'sdv', 'transformers', 'rpy2', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"


def test_each_generator_has_a_colour_of_its_own():
    assert len({generator.colour for generator in GENERATORS.values()}) == len(GENERATORS)


@pytest.mark.parametrize("generator", GENERATORS.values(), ids=GENERATORS)
def test_more_rows_are_expected_to_take_longer(generator):
    small, large = (Size(rows, 11, generator.resolve({}), epochs=300) for rows in (500, 10_000))
    assert 0 < generator.seconds(small) < generator.seconds(large)


def test_settings_typed_as_text_are_laid_over_the_defaults():
    resolved = GENERATORS["tabula"].resolve({"epochs": "3"})
    assert resolved == {"size": "compact", "epochs": 3, "deadline": 3600}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epochs": "0"}, "tabula.epochs must be a whole number of at least 1, not '0'"),
        ({"size": "huge"}, "tabula.size must be compact or distilgpt2 or paper, not 'huge'"),
        ({"leaf": 5}, "no setting 'leaf'. It has size, epochs"),
    ],
)
def test_a_bad_setting_is_refused_with_what_is_allowed(given, message):
    with pytest.raises(Refusal, match=message):
        GENERATORS["tabula"].resolve(given)


def test_an_unknown_generator_is_refused_with_the_choices():
    with pytest.raises(Refusal, match=r"no generator 'gan'\. Choose from matched, cart"):
        generator_named("gan")
