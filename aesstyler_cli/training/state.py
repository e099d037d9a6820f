"""What a run needs to resume: its parameters and the optimisers' moments, in one file that is replaced atomically."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import nn

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import load_checkpoint, save_checkpoint
from aesstyler_cli.io.collections import RUN_STATE


def as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(settings))


def stored_settings(folder: Path) -> dict[str, Any]:
    """Those of the run in a folder, if there is one."""
    return load_checkpoint(folder / RUN_STATE, "run").trained_with["settings"] if (folder / RUN_STATE).exists() else {}


class State:
    def __init__(
        self, folder: Path, job: nn.Module, optimisers: list[torch.optim.Optimizer], settings: dict[str, Any]
    ) -> None:
        self.path = folder / RUN_STATE
        self.moments = {p: o.state[p] for o in optimisers for group in o.param_groups for p in group["params"]}
        # These include any that no optimiser moves, such as a copy of the network as it was.
        self.parameters = {name: value for name, value in job.named_parameters() if value.requires_grad}
        self.settings = as_stored(settings)

    def save(self, step: int) -> None:
        tensors = {f"{name}/value": value.data for name, value in self.parameters.items()}
        for name, value in self.parameters.items():
            tensors |= {f"{name}/{part}": moment for part, moment in self.moments.get(value, {}).items()}
        save_checkpoint(self.path, "run", tensors, {}, {"step": step, "settings": self.settings}, half=False)

    def restore(self) -> int:
        if not self.path.exists():
            return 0
        saved = load_checkpoint(self.path, "run")
        for name, before in saved.trained_with["settings"].items():
            if (now := self.settings.get(name)) != before:
                raise InputError(
                    f"{self.path.parent}: holds a run with {name} = {before}, not {now}; "
                    "repeat its settings to resume it, or choose another --out"
                )
        for key, tensor in saved.tensors.items():
            name, part = key.split("/")
            value = self.parameters[name]
            if part == "value":
                value.data.copy_(tensor)
            else:
                moment = tensor.to(value.device, copy=True) if part == "step" else torch.empty_like(value).copy_(tensor)
                self.moments[value][part] = moment
        return saved.trained_with["step"]
