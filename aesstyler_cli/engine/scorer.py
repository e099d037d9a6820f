"""Aesthetic scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from PIL import Image

from aesstyler_cli.engine.devices import to_tensor
from aesstyler_cli.engine.hardware import Device, choose_device
from aesstyler_cli.engine.loading import build_tanet
from aesstyler_cli.errors import InputError, is_out_of_memory
from aesstyler_cli.io import kinds
from aesstyler_cli.io.checkpoints import Weights, load_checkpoint, save_checkpoint
from aesstyler_cli.io.files import check_outputs
from aesstyler_cli.io.hub import foreign_weights
from aesstyler_cli.io.pictures import Source, read_opaque, squash
from aesstyler_cli.io.progress import SILENT, Reporter
from aesstyler_cli.io.streaming import batches, stream
from aesstyler_cli.models.tanet_conversion import from_official


class Scorer:
    """Says how beautiful people would find a picture, from 0 to 1."""

    def __init__(self, scorer: Weights = None, device: Device = None) -> None:
        self.device = choose_device(device)
        self.checkpoint = load_checkpoint(scorer, "scorer")
        self.tanet = build_tanet(self.checkpoint, self.device)

    def score(self, picture: Source) -> float:
        return self.score_squashed([squash(read_opaque(picture))])[0]

    def score_all[S: Source](self, pictures: Sequence[S], reporter: Reporter = SILENT) -> Iterator[tuple[S, float]]:
        """Each picture with its score, in order, read ahead on other threads."""
        squashed = stream(lambda picture: squash(read_opaque(picture)), pictures, reporter, "Scoring")
        for names, images in batches(squashed, 4 if self.device.type == "cpu" else 64):
            yield from zip(names, self.score_squashed(images), strict=True)

    @torch.inference_mode()
    def score_squashed(self, images: Sequence[Image.Image]) -> list[float]:
        return self.tanet(to_tensor(images, self.device)).tolist()


def convert_official(official: Path, out: Path, force: bool = False) -> None:
    check_outputs([(out, kinds.checkpoint("scorer"))], [official], force)
    try:
        tanet = from_official(foreign_weights(official))
    except (KeyError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"{official}: is not the official TANet checkpoint for TAD66K") from error
    source = {"converted_from": official.name}
    save_checkpoint(out, "scorer", tanet.state_dict(), {"constant_theme": True}, source, half=False)
