"""Every generator that Synthscope offers. Reading this list loads none of them."""

from engine.errors import Refusal
from engine.generators import costs
from engine.generators.declaration import Generator, Setting
from engine.generators.r_setup import synthpop_remedy

DEADLINE = Setting("deadline", 3600, "The most seconds spent writing a table as text.", minimum=1)

GENERATORS = {
    generator.name: generator
    for generator in (
        Generator(
            name="matched",
            summary="Our own: a model for each column, calibrated to the clear correlations.",
            function="engine.generators.matched:fit",
            colour="#057E92",
            seconds=costs.matched,
            makes_patients=True,
            version=6,
            reads_analysis=True,
        ),
        Generator(
            name="cart",
            summary="synthpop's method: a tree for each column, then a real value from its leaf.",
            function="engine.generators.cart:fit",
            colour="#E69F00",
            seconds=costs.cart,
            makes_patients=True,
            version=2,
            settings=(Setting("leaf", 5, "The fewest rows in a leaf.", minimum=2),),
        ),
        Generator(
            name="synthpop",
            summary="The R package itself: the same trees as cart, fitted anew for each replicate.",
            function="engine.generators.synthpop:fit",
            colour="#B7750B",
            seconds=costs.synthpop,
            version=2,
            remedy=synthpop_remedy,
        ),
        Generator(
            name="copula",
            summary="SDV's Gaussian copula: a curve for each column, joined by their correlations.",
            function="engine.generators.sdv.copula:fit",
            colour="#56B4E9",
            seconds=costs.copula,
        ),
        Generator(
            name="copulagan",
            summary="SDV's CTGAN, after each number has been reshaped into a bell curve.",
            function="engine.generators.sdv.networks:fit_copulagan",
            colour="#6685FF",
            seconds=costs.gan,
            takes_rungs=True,
            trains=True,
        ),
        Generator(
            name="ctgan",
            summary="SDV's pair of networks: one invents rows, the other learns to spot them.",
            function="engine.generators.sdv.networks:fit_ctgan",
            colour="#D7A1B0",
            seconds=costs.gan,
            takes_rungs=True,
            trains=True,
        ),
        Generator(
            name="tvae",
            summary="SDV's autoencoder: a network that packs rows into codes and unpacks new ones.",
            function="engine.generators.sdv.networks:fit_tvae",
            colour="#A734C1",
            seconds=costs.tvae,
            takes_rungs=True,
            trains=True,
        ),
        Generator(
            name="tabula",
            summary="A small language model that learns, from nothing, to write the rows as text.",
            function="engine.generators.tabula.model:fit",
            colour="#819C72",
            seconds=costs.tabula,
            version=2,
            settings=(
                Setting(
                    "size",
                    "compact",
                    "distilgpt2 is far slower. paper is as large, and writes numbers as text.",
                    choices=("compact", "distilgpt2", "paper"),
                ),
                Setting(
                    "epochs",
                    None,
                    "Passes over the rows. Unset, it stops when held-out rows stop improving.",
                    minimum=1,
                ),
                DEADLINE,
            ),
            trains=True,
        ),
        Generator(
            name="great",
            summary="A pretrained language model, tuned on the rows as sentences. Very slow.",
            function="engine.generators.great.model:fit",
            colour="#A94A25",
            seconds=costs.great,
            version=2,
            settings=(
                Setting(
                    "model", "distilbert/distilgpt2", "A Hugging Face model's name, or a folder."
                ),
                Setting(
                    "epochs", None, "Passes over the rows. Unset, it goes by the rows.", minimum=1
                ),
                DEADLINE,
            ),
            trains=True,
            reads_names=True,
        ),
        Generator(
            name="diffusion",
            summary="A network that learns to turn noise into rows, a small step at a time.",
            function="engine.generators.diffusion.model:fit",
            colour="#D6336C",
            seconds=costs.diffusion,
            trains=True,
        ),
        Generator(
            name="independent",
            summary="Each column drawn alone. It loses every relationship: what bad looks like.",
            function="engine.generators.independent:fit",
            colour="#666666",
            seconds=costs.independent,
        ),
    )
}


def generator_named(name: str) -> Generator:
    if name not in GENERATORS:
        raise Refusal(f"There is no generator {name!r}. Choose from {', '.join(GENERATORS)}.")
    return GENERATORS[name]


def why_no_patients(name: str) -> str | None:
    """Say why a generator is unfit for a table of visits; None if it is fit."""
    if GENERATORS[name].makes_patients:
        return None
    able = " or ".join(one.name for one in GENERATORS.values() if one.makes_patients)
    return f"{name} draws each row on its own, so it cannot link a patient's visits. Use {able}."
