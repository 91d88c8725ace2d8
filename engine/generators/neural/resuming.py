"""A training's state as plain arrays, so that it goes on exactly as if it had never stopped."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.generators.protocol import Checkpoint, Training
from engine.torch_state import device


@dataclass(frozen=True)
class Resumable:
    """All that changes as a network learns, beside the global random streams."""

    training: Training
    tensors: Sequence[torch.Tensor]
    optimisers: Sequence[torch.optim.Optimizer]

    def offer(self, steps: int) -> None:
        self.training.offer(lambda: self._checkpoint(steps))

    def restore(self) -> int:
        """Put back the training's checkpoint, if it has one, and give the steps done by then."""
        saved = self.training.checkpoint
        if saved is None:
            return 0
        for index, tensor in enumerate(self.tensors):
            tensor.detach().copy_(torch.from_numpy(saved[f"tensor.{index}"]))
        for index, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, torch.Tensor]] = {}
            for name in saved:
                if name.startswith(f"optimiser.{index}."):
                    weights, part = name.split(".")[2:]
                    state.setdefault(int(weights), {})[part] = torch.tensor(saved[name])
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        _set_streams(saved)
        return int(saved["steps"])

    def _checkpoint(self, steps: int) -> Checkpoint:
        tensors = {f"tensor.{index}": tensor for index, tensor in enumerate(self.tensors)} | {
            f"optimiser.{index}.{weights}.{part}": tensor
            for index, optimiser in enumerate(self.optimisers)
            for weights, state in optimiser.state_dict()["state"].items()
            for part, tensor in state.items()
        }
        arrays = {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
        return {"steps": np.array(steps), **arrays, **_streams()}


def _streams() -> Checkpoint:
    states = [random.getstate(), np.random.get_state()]  # noqa: NPY002
    streams = {"random": np.array(json.dumps(states, default=np.ndarray.tolist))}
    streams["random.cpu"] = torch.get_rng_state().numpy()
    if device() != "cpu":
        streams[f"random.{device()}"] = torch.get_device_module(device()).get_rng_state().numpy()
    return streams


def _set_streams(saved: Checkpoint) -> None:
    (version, state, spare), numpy_state = json.loads(saved["random"].item())
    random.setstate((version, tuple(state), spare))
    np.random.set_state(tuple(numpy_state))  # noqa: NPY002
    torch.set_rng_state(torch.tensor(saved["random.cpu"]))
    if device() != "cpu" and f"random.{device()}" in saved:
        torch.get_device_module(device()).set_rng_state(torch.tensor(saved[f"random.{device()}"]))
