"""A network that says which way a row lies from a point on a straight path between it and noise.

For numbers it gives the direction itself (Lipman et al. 2023, arXiv:2210.02747). For a category it
gives each level's chance, from which the direction follows (Eijkelboom et al. 2024,
arXiv:2406.04843).
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch

from engine.data.numeric import Floats

WIDTH = 192
LAYERS = 3
FREQUENCIES = 4
STEPS = 16
LEVEL_SIZE = 3.0
"""A category's point lies this far along its level's axis, where the noise has a spread of 1."""
HELD_OUT_POINTS = 4000


class Flow(torch.nn.Module):
    """Its output corrects the direction that would be exact for independent columns.

    An untrained network therefore draws each column as it is, and training goes into how the
    columns depend on each other.
    """

    def __init__(self, numbers: int, shares: Sequence[Floats]) -> None:
        super().__init__()
        levels = torch.tensor([len(one) for one in shares], dtype=torch.long)
        self._sizes = numbers, int(levels.sum())
        flat = torch.tensor([share for one in shares for share in one], dtype=torch.float32)
        self.log_shares = torch.nn.Buffer(flat.log())
        self.starts = torch.nn.Buffer(levels.cumsum(0) - levels)
        self.owners = torch.nn.Buffer(torch.arange(len(levels)).repeat_interleave(levels))
        self.frequencies = torch.nn.Buffer(math.pi * (torch.arange(FREQUENCIES) + 1.0))
        widths = [sum(self._sizes) + FREQUENCIES, *[WIDTH] * LAYERS]
        hidden = [(torch.nn.Linear(*pair), torch.nn.SiLU()) for pair in pairwise(widths)]
        last = torch.nn.Linear(WIDTH, sum(self._sizes))
        self.layers = torch.nn.Sequential(*(part for pair in hidden for part in pair), last)
        for weights in last.parameters():
            torch.nn.init.zeros_(weights)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        """Compute the mean error of a column. In `eval` mode the noise is the same each time."""
        stream = None if self.training else torch.Generator(rows.device).manual_seed(0)
        if not self.training:
            rows = rows.repeat(math.ceil(HELD_OUT_POINTS / len(rows)), 1)
        scores, codes = rows.tensor_split([self._sizes[0]], dim=1)
        chosen = codes.long() + self.starts
        corners = rows.new_zeros(len(rows), self._sizes[1]).scatter_(1, chosen, LEVEL_SIZE)
        ends = torch.cat([scores, corners], dim=1)
        noise = torch.randn(ends.shape, generator=stream, device=rows.device)
        time = torch.rand(len(rows), 1, generator=stream, device=rows.device)
        directions, log_chances = self._predict(noise.lerp(ends, time), time * 0.999)
        misses = directions - (scores - noise[:, : self._sizes[0]])
        return (misses.square().sum() / 2 - log_chances.gather(1, chosen).sum()) / rows.numel()

    @torch.no_grad()
    def draw(self, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Carry noise to rows by the midpoint rule. Give their scores and their codes."""
        points = torch.randn(count, sum(self._sizes), device=self.starts.device)
        for step in range(STEPS):
            halfway = points + self._direction(points, step / STEPS) / (2 * STEPS)
            points = points + self._direction(halfway, (step + 0.5) / STEPS) / STEPS
        scores, corners = points.split(self._sizes, dim=1)
        blocks = corners.tensor_split(self.starts[1:].tolist(), dim=1) if len(self.starts) else ()
        codes = [block.argmax(1, keepdim=True) for block in blocks]
        return scores, torch.cat([self.starts.new_empty(count, 0), *codes], dim=1)

    def _direction(self, points: torch.Tensor, time: float) -> torch.Tensor:
        directions, log_chances = self._predict(points, points.new_full((len(points), 1), time))
        towards = LEVEL_SIZE * log_chances.exp() - points[:, self._sizes[0] :]
        return torch.cat([directions, towards / (1 - time)], dim=1)

    def _predict(
        self, points: torch.Tensor, time: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The numbers' directions, and the logarithm of each level's chance."""
        scores, corners = points.split(self._sizes, dim=1)
        variance = time**2 + (1 - time) ** 2
        evidence = self.log_shares + corners * (LEVEL_SIZE * time / (1 - time) ** 2)
        alone = self._normalised(evidence)
        seen = [scores / variance.sqrt(), alone.exp() * 2, (time * self.frequencies).cos()]
        turns, leans = self.layers(torch.cat(seen, dim=1)).split(self._sizes, dim=1)
        return scores * (2 * time - 1) / variance + turns, self._normalised(alone + leans)

    def _normalised(self, logits: torch.Tensor) -> torch.Tensor:
        """A log-softmax within each category."""
        owners, empty = (
            self.owners.expand_as(logits),
            logits.new_zeros(len(logits), len(self.starts)),
        )
        tops = empty.scatter_reduce(1, owners, logits.detach(), "amax", include_self=False)
        logits = logits - tops.gather(1, owners)
        return logits - empty.scatter_add(1, owners, logits.exp()).log().gather(1, owners)
