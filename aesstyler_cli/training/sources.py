"""The weights that a generator's training starts from, and the recipe that they and its folder imply."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.codebooks import build_codebook
from aesstyler_cli.engine.loading import bundled_encoder, encoder_id, load_retriever
from aesstyler_cli.engine.retrieval import Retriever
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Checkpoint, Weights, load_checkpoint, save_checkpoint
from aesstyler_cli.training import presets
from aesstyler_cli.training.baseline_presets import BASELINES, BaselineRecipe
from aesstyler_cli.training.loop import Run
from aesstyler_cli.training.settings import choose, with_settings
from aesstyler_cli.training.state import stored_settings

PaintingRecipe = presets.GeneratorRecipe | BaselineRecipe
_PRESET_FOR_ENCODER = {"pyramid": "bundled", "slim": "collage", "vgg": "full"}


@dataclass(frozen=True)
class Start:
    model: Checkpoint  # which holds the encoder
    whole: bool = False  # whether the other weights are taken from it too
    id: str | None = None  # of the generator that is fine-tuned


@dataclass(frozen=True)
class Sources:
    start: Weights = None  # a generator to fine-tune, or "bundled"
    encoder: Weights = None
    scorer: Weights = None
    codebook: Weights = None
    vgg: Weights = None

    def _named(self) -> Checkpoint | None:
        if self.start:
            return load_checkpoint(None if self.start == "bundled" else self.start, "generator")
        return load_checkpoint(self.encoder, "encoder", "generator") if self.encoder else None

    def recipe(self, preset: str, changes: Sequence[str], folder: Path) -> PaintingRecipe:
        """The default preset follows the named weights' encoder, and fine-tuning keeps their architecture."""
        stored, named, table = stored_settings(folder), self._named(), dict(presets.GENERATOR)
        tuned = named.architecture if named and self.start else {}
        if preset == "bundled":  # a baseline is resumed or fine-tuned as the method that it is
            preset = stored.get("method") or tuned.get("method") or preset
        if preset in BASELINES:
            widths = {"widths": tuned["widths"]} if "method" in tuned else {}
            return choose({preset: with_settings(BASELINES[preset], widths)}, preset, changes, stored)
        encoder = stored.get("encoder") or (named.architecture["encoder"] if named else None)
        if encoder:
            table["bundled"] = table[_PRESET_FOR_ENCODER[encoder]]
        if named and self.start and preset in table and table[preset].encoder == named.architecture["encoder"]:
            table[preset] = with_settings(table[preset], named.architecture)
        return choose(table | BASELINES, preset, changes, stored)

    def starting_point(self, encoder: str, run: Run) -> Start:
        stored = stored_settings(run.folder)
        if self.start in (None, "bundled") and not self.encoder:
            # A run's state holds all but the encoder, which is the one that was bundled when it began.
            if stored.get("encoder") == encoder and (former := bundled_encoder(id=stored["encoder_id"])):
                return Start(former, id=stored["start_id"] if self.start else None)
            if not self.start and (bundled := bundled_encoder(name=encoder)):
                return Start(bundled)
        if named := self._named():
            return Start(named, whole=True, id=named.id) if self.start else Start(named)
        path = run.folder / "encoder.safetensors"
        if not path.exists():
            tensors = load_vgg(16, self.vgg).state_dict(prefix="encoder.vgg.")
            save_checkpoint(path, "encoder", tensors, {"encoder": "vgg"}, {})
        return Start(load_checkpoint(path, "encoder"))

    def retriever(self, model: Checkpoint, scorer: Scorer, styles: Path, run: Run) -> Retriever:
        """With the named codebook, or the bundled one. With an encoder or a scorer of the user's own, a new one."""
        if self.codebook or bundled_encoder(id=encoder_id(model)):
            try:
                return load_retriever(self.codebook, model, scorer.checkpoint, run.device)
            except InputError:
                if self.codebook:
                    raise
        path = run.folder / "codebook.safetensors"
        if run.rank == 0 and not path.exists():
            run.reporter.say(f"Building {path}; give it to `stylize` as --codebook")
            build_codebook(styles, path, model, scorer, reporter=run.reporter)
        while not path.exists():  # a barrier would time out on a large collection; torchrun ends all if one fails
            time.sleep(1)
        return load_retriever(path, model, scorer.checkpoint, run.device)
