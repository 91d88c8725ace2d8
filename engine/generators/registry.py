"""Every generator that Synthscope offers. Reading this list loads none of them."""

from engine.errors import Refusal
from engine.generators.entry import Generator, Setting, Size

BATCH = 500


def _network_seconds(size: Size, seconds_an_update: float) -> float:
    return size.cells * 2e-4 + size.epochs * max(size.rows // BATCH, 1) * seconds_an_update + 1


GENERATORS = {
    generator.name: generator
    for generator in (
        Generator(
            name="matched",
            summary="Our own: a model for each column, calibrated to the real correlations.",
            function="engine.generators.matched:fit",
            colour="#0F8B8D",
            seconds=lambda size: 0.2 + size.cells * 2e-5,
        ),
        Generator(
            name="cart",
            summary="synthpop's method: a tree for each column, then a real value from its leaf.",
            function="engine.generators.cart:fit",
            colour="#E69F00",
            seconds=lambda size: 0.02 + size.cells * size.columns * 4e-7,
            settings=(Setting("leaf", 5, "The fewest rows in a leaf.", minimum=2),),
        ),
        Generator(
            name="copula",
            summary="SDV's Gaussian copula: a curve for each column, joined by one correlation matrix.",
            function="engine.generators.copula:fit",
            colour="#56B4E9",
            seconds=lambda size: 1 + size.cells * 3e-5,
        ),
        Generator(
            name="independent",
            summary="Each column drawn alone. It loses every relationship, and shows what bad looks like.",
            function="engine.generators.independent:fit",
            colour="#8C8C8C",
            seconds=lambda size: size.cells * 1e-7,
        ),
    )
}


def generator_named(name: str) -> Generator:
    if name not in GENERATORS:
        raise Refusal(f"There is no generator {name!r}. Choose from {', '.join(GENERATORS)}.")
    return GENERATORS[name]
