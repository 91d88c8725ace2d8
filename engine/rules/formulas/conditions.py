"""Formulas that hang on categories: an equality within one level, and "any of these"."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, NUMBERS, Column, Kind
from engine.data.derived.formula import Formula
from engine.data.derived.language import spelt_name, spelt_text
from engine.rules.formulas.evidence import FEWEST_WITNESSES, TYPOS, Evidence

MOST_LEVELS = 30
TIMES_CHANCE = 3
LOOKED_AT = 600


def find_equalities(evidence: Evidence) -> None:
    """Find two numbers or dates that are equal at some levels of a category."""
    levels = [
        (column, code)
        for column in evidence.columns
        if column.is_category and len(column.levels) <= MOST_LEVELS
        for code in range(len(column.levels))
    ]
    cells = evidence.searched
    within = np.array([cells.numbers[column.name] == code for column, code in levels], np.float32)
    within = within.reshape(len(levels), cells.rows)
    outcome = {evidence.schema.target, evidence.schema.time}

    def keeps_its_values(column: Column) -> tuple[bool, float]:
        """The outcome and its time do. Or else the narrower, whose values fit both ranges."""
        return column.name in outcome, -float(np.nanstd(cells.values(column.name)))

    # The outcome's pairs go first, while their other column can still be the one that is computed.
    pairs = sorted(_often_equal(evidence), key=lambda pair: not outcome & {c.name for c in pair})
    for one, other in pairs:
        differences = cells.values(one.name) - cells.values(other.name)
        equal, unequal = within @ (differences == 0), within @ (np.abs(differences) > 0)
        holds = (equal >= FEWEST_WITNESSES) & (unequal <= TYPOS * (equal + unequal))
        covered: dict[Column, list[int]] = {}
        for index in np.flatnonzero(holds):
            covered.setdefault(levels[index][0], []).append(int(index))
        if not covered:
            continue
        category = max(covered, key=lambda column: equal[covered[column]].sum())
        labels = [category.levels[levels[index][1]] for index in covered[category]]
        for column, source in permutations(sorted((one, other), key=keeps_its_values)):
            formula = _equality(column, source, category, labels)
            if evidence.supports(formula) and evidence.accept(formula):
                break


def _often_equal(evidence: Evidence) -> Iterator[tuple[Column, Column]]:
    for kinds in (NUMBERS, {Kind.DATE}):
        columns = [column for column in evidence.columns if column.kind in kinds]
        matrix = evidence.matrix(columns)[:LOOKED_AT].T.copy()
        equal, chance = (
            np.array([(values == others).sum(axis=1) for values in matrix])
            for others in (matrix, np.roll(matrix, 1, axis=1))
        )
        for i, j in combinations(range(len(columns)), 2):
            if equal[i, j] >= max(FEWEST_WITNESSES, TIMES_CHANCE * chance[i, j]):
                yield columns[i], columns[j]


def _equality(column: Column, source: Column, category: Column, labels: Sequence[str]) -> Formula:
    tested = ", ".join(map(spelt_text, labels))
    return Formula(
        column=column.name,
        sources=(source.name, category.name),
        expression=f"if {spelt_name(category.name)} in ({tested}) then {spelt_name(source.name)}",
        words=f"Whenever {category.name} is {' or '.join(labels)}, {column.name} equals "
        f"{source.name}.",
    )


def find_unions(evidence: Evidence) -> None:
    """Find a yes or no that says whether any of several others is yes."""
    columns = [c for c in evidence.columns if c.is_category and len(c.levels) == 2]
    codes = np.array([evidence.searched.numbers[column.name] for column in columns])
    codes = codes.reshape(len(columns), evidence.searched.rows)
    yes, no = (codes == 1).astype(np.float32), (codes == 0).astype(np.float32)
    implies = (yes @ no.T == 0) & (yes @ yes.T >= FEWEST_PATIENTS)
    np.fill_diagonal(implies, False)
    for index, column in enumerate(columns):
        parts = np.flatnonzero(implies[:, index] & ~implies[index]).tolist()
        for part in sorted(parts, key=lambda i: yes[i].sum()):
            # Each part must be the only reason in enough patients.
            others = yes[[i for i in parts if i != part]].any(axis=0)
            if yes[part][~others].sum() < FEWEST_PATIENTS:
                parts.remove(part)
        if len(parts) < 2:
            continue
        said = [(columns[i].name, columns[i].levels[1]) for i in parts]
        test = " or ".join(f"{spelt_name(name)} = {spelt_text(level)}" for name, level in said)
        absent, present = map(spelt_text, column.levels)
        formula = Formula(
            column=column.name,
            sources=tuple(name for name, _ in said),
            expression=f"if {test} then {present} else {absent}",
            words=f"{column.name} is {column.levels[1]} exactly when "
            f"{' or '.join(f'{name} is {level}' for name, level in said)}.",
        )
        if evidence.supports(formula, typos=0):
            evidence.accept(formula)
