"""The loop that trains every network: schedule, mixed precision, several processes, logs and resuming."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from PIL import Image
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from aesstyler_cli.engine.hardware import Device, choose_device, mixed_precision
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import RUN_SHEETS
from aesstyler_cli.io.pictures import write_picture
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.training.folder import claimed
from aesstyler_cli.training.muon import Muon
from aesstyler_cli.training.presets import Recipe
from aesstyler_cli.training.state import State

_LOG_STEPS = 12  # the log holds each loss's mean over so many
_MOST_WARM_UP = 100  # steps, or a tenth of a shorter run


@dataclass(frozen=True)
class Run:
    """Where and how a job runs. None of it, but the number of processes, changes what is learned."""

    folder: Path
    device: torch.device
    reporter: Reporter
    save_seconds: float = 120
    rank: int = 0
    processes: int = 1


class _Follower(Reporter):
    """Only the first process speaks."""

    def skip(self, error: InputError) -> None:
        pass


@contextmanager
def start_run(folder: Path, device: Device, reporter: Reporter, save_seconds: float) -> Iterator[Run]:
    """Claim the run's folder, and join the other processes if `torchrun` started several."""
    claim = claimed(folder)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        with claim:
            yield Run(folder, choose_device(device), reporter, save_seconds)
        return
    # The GPU is named before anything touches it, or every process would open a context on the first.
    if str(device).startswith("cuda") or (device is None and torch.cuda.is_available()):
        chosen = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(chosen)
    else:
        chosen = choose_device(device or "cpu")
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        rank, processes = distributed.get_rank(), distributed.get_world_size()
        with nullcontext() if rank else claim:
            distributed.barrier()  # nobody writes in the folder before the first process has it
            yield Run(folder, chosen, _Follower() if rank else reporter, save_seconds, rank, processes)
    finally:
        distributed.destroy_process_group()


class Job(nn.Module):
    """What differs between networks. Calling a job with a step's number gives that step's weighted losses.

    A step's data must follow from its number alone: that is what makes a resumed run exact.
    """

    has_idle_parameters = False  # whether some step leaves a trained parameter without a gradient

    def __init__(self, recipe: Recipe, run: Run) -> None:
        super().__init__()
        self.recipe, self.run = recipe, run
        self.inputs: dict[str, Any] = {}  # names the data and weights that the job starts from
        torch.manual_seed(recipe.seed)

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.recipe.seed, self.run.rank, *key])

    def groups(self) -> list[dict[str, Any]]:
        """Parameter groups, for AdamW unless they say `"muon": True`. Each one's gradient is clipped alone."""
        return [{"params": [parameter for parameter in self.parameters() if parameter.requires_grad]}]

    def validate(self) -> tuple[dict[str, float], Image.Image | None]:
        """Figures on the held-out data, and a sheet to look at."""
        raise NotImplementedError

    def final_figures(self) -> dict[str, float]:
        """Measured once, after the last step, so that nothing can be selected on them."""
        return {}

    def export(self, trained_with: dict[str, Any]) -> None:
        """Write the checkpoint that users load."""
        raise NotImplementedError


def _rate(step: int, steps: int) -> float:
    """A short warm-up, a plateau, and a straight fall over the last half."""
    rising = (step + 1) / min(_MOST_WARM_UP, 1 + steps / 10)
    falling = 2 * (1 - step / steps)
    return min(rising, 1, falling)


def _clip(parameters: list[Tensor], most: float) -> float:
    """The gradient's norm. Unlike `clip_grad_norm_`, this does not rewrite gradients that are small enough."""
    norm = nn.utils.get_total_norm([parameter.grad for parameter in parameters if parameter.grad is not None])
    if norm > most:
        nn.utils.clip_grads_with_norm_(parameters, most, norm)
    return norm.item()


def train(job: Job) -> dict[str, float]:
    """Run a job to its last step, from wherever its folder says that it stopped. Returns its figures."""
    from torch.utils.tensorboard import SummaryWriter  # slow to import

    recipe, run = job.recipe, job.run
    groups: list[dict[str, Any]] = [{"lr": recipe.learning_rate} | group for group in job.groups()]
    rates = [group["lr"] for group in groups]
    adam = [group for group in groups if not group.get("muon")]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(adam, betas=(0.9, 0.99), weight_decay=recipe.weight_decay, fused=True),
        *(Muon([group], {}) for group in groups if group.get("muon")),
    ]
    state = State(run.folder, job, optimisers, asdict(recipe) | job.inputs | {"processes": run.processes})
    first = state.restore()
    if first:
        run.reporter.say(f"Resuming at step {first} of {recipe.steps}")
    forward = DistributedDataParallel(job, find_unused_parameters=job.has_idle_parameters) if run.processes > 1 else job
    log = SummaryWriter(run.folder / "logs", purge_step=first) if run.rank == 0 else None

    def save(step: int) -> dict[str, float]:
        if log is None:
            return {}
        state.save(step)
        job.eval()
        with torch.no_grad():
            figures, sheet = job.validate()
            figures |= job.final_figures() if step == recipe.steps else {}
        job.train()
        named = {f"validation_{name}" if name in state.settings else name: value for name, value in figures.items()}
        job.export(state.settings | {"step": step} | named)  # a loss's figure must not hide its weight
        if sheet is not None:
            write_picture(sheet, run.folder / RUN_SHEETS / f"{step:07d}.jpg")
        for name, value in figures.items():
            log.add_scalar(f"validation/{name}", value, step)
        log.flush()
        return figures

    recent: dict[str, list[float]] = defaultdict(list)
    job.train()
    saved_at = time.monotonic()
    for step in run.reporter.track(range(first, recipe.steps), recipe.steps - first, "Training"):
        torch.default_generator.manual_seed(int(job.random(step).integers(2**62)))
        with mixed_precision(run.device):
            losses: dict[str, Tensor] = forward(step)
        for optimiser in optimisers:
            optimiser.zero_grad()
        total = torch.stack(list(losses.values())).sum()
        total.backward()
        norms = [_clip(group["params"], recipe.clip) for group in groups]
        if not math.isfinite(total.item() + sum(norms)):
            raise InputError(
                f"{run.folder}: the loss or its gradient is not finite at step {step}; the last good "
                "checkpoint is kept. Start a new run with a lower learning_rate"
            )
        # Saved only now, because a finite loss is the proof that the last update was good.
        if step > first and time.monotonic() - saved_at >= run.save_seconds:
            save(step)
            saved_at = time.monotonic()
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * _rate(step, recipe.steps)
        for optimiser in optimisers:
            optimiser.step()
        for name, loss in losses.items():
            recent[name].append(loss.item())
        if (step + 1) % _LOG_STEPS == 0 or step + 1 == recipe.steps:
            if log is not None:
                for name, values in recent.items():
                    log.add_scalar(f"loss/{name}", fmean(values), step)
            recent.clear()
    figures = save(recipe.steps)
    if log is not None:
        log.close()
    return figures
