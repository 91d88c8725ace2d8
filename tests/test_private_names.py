"""The libraries' private names that we set or override.

Reading a name that has gone fails loudly, but setting one would quietly do nothing.
"""

import inspect
import re

import pytest
from copulas.univariate import BetaUnivariate
from rdt.transformers import ClusterBasedNormalizer

from engine.generators.sdv.bridge import single_table


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (single_table.GaussianCopulaSynthesizer, "_default_distribution"),
        (single_table.CopulaGANSynthesizer, "_default_distribution"),
        (single_table.CopulaGANSynthesizer, "_gaussian_normalizer_hyper_transformer"),
        (single_table.CTGANSynthesizer, "_print_warning"),
        (single_table.CTGANSynthesizer, "_fitted"),
        (single_table.GaussianCopulaSynthesizer, "validate"),
        (single_table.TVAESynthesizer, "_fitted"),
        (BetaUnivariate, "_fit"),
        (BetaUnivariate, "_params"),
        (ClusterBasedNormalizer, "_fit"),
        (ClusterBasedNormalizer, "_transform"),
    ],
)
def test_the_library_still_uses_each_private_name_that_we_replace(owner, name):
    classes = [one for one in owner.__mro__ if one.__module__ not in ("builtins", "abc")]
    words = {word for one in classes for word in re.findall(r"self\.(\w+)", inspect.getsource(one))}
    assert name in words
