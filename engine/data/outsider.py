"""What somebody outside the hospital is taken to know of a patient, and to want to learn."""

from collections.abc import Sequence

from pydantic import BaseModel

from engine.data.columns import find_name
from engine.errors import Refusal


class Outsider(BaseModel, frozen=True, extra="forbid"):
    """Columns by name. Where a list is empty, every column counts."""

    known: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()

    def among(self, names: Sequence[str]) -> "Outsider":
        """Spell the columns as the modelled `names` do, and refuse any that is not one of them."""

        def spelt(role: str, wanted: Sequence[str]) -> tuple[str, ...]:
            for name in wanted:
                if find_name(name, names) is None:
                    raise Refusal(
                        f"A {role} column must be one that is synthesised: {', '.join(names)}; "
                        f"got {name}."
                    )
            return tuple(dict.fromkeys(str(find_name(name, names)) for name in wanted))

        found = Outsider(
            known=spelt("known", self.known), sensitive=spelt("sensitive", self.sensitive)
        )
        for name in sorted(set(found.known) & set(found.sensitive)):
            raise Refusal(f"{name} cannot be both known to an outsider and sensitive. Choose one.")
        return found
