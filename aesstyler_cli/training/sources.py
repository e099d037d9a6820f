"""The weights that a generator's training starts from."""

from dataclasses import dataclass
from pathlib import Path

import torch.distributed as distributed

from aesstyler_cli.engine.codebooks import build_codebook
from aesstyler_cli.engine.loading import load_codebook
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Checkpoint, Weights, load_checkpoint, save_checkpoint
from aesstyler_cli.models.codebook import Codebook
from aesstyler_cli.models.vgg import VGG
from aesstyler_cli.training.loop import Run


@dataclass(frozen=True)
class Sources:
    start: Weights = None  # a generator to fine-tune, or "bundled"
    encoder: Weights = None
    scorer: Weights = None
    codebook: Weights = None
    vgg: Weights = None

    def model(self, encoder: str, vgg: VGG, run: Run) -> Checkpoint:
        """The generator to fine-tune, or else a checkpoint that holds the encoder."""
        if self.start:
            return load_checkpoint(None if self.start == "bundled" else self.start, "generator")
        if encoder == "slim" or self.encoder:
            return load_checkpoint(self.encoder, *(("encoder", "generator") if self.encoder else ("generator",)))
        path = run.folder / "encoder.safetensors"
        if not path.exists():
            save_checkpoint(path, "encoder", vgg.state_dict(prefix="encoder.vgg."), {"encoder": "vgg"}, {})
        return load_checkpoint(path, "encoder")

    def entries(self, model: Checkpoint, scorer: Scorer, styles: Path, run: Run) -> Codebook:
        """The named codebook, or the bundled one. Where that was built for other networks, a new one."""
        try:
            return load_codebook(self.codebook, model, scorer.checkpoint, run.device)
        except InputError:
            if self.codebook:
                raise
        path = run.folder / "codebook.safetensors"
        if run.rank == 0 and not path.exists():
            run.reporter.say(f"Building {path}; give it to `stylize` as --codebook")
            build_codebook(styles, path, model, scorer, reporter=run.reporter)
        if run.processes > 1:
            distributed.barrier()
        return load_codebook(path, model, scorer.checkpoint, run.device)
