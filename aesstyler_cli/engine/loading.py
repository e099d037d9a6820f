"""Networks from checkpoints, and the check that a generator, a scorer and a codebook belong together."""

from typing import NamedTuple

import torch

from aesstyler_cli.engine.devices import place
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Checkpoint, Weights, load_checkpoint
from aesstyler_cli.models.codebook import Codebook
from aesstyler_cli.models.encoder import ENCODERS, Encoder
from aesstyler_cli.models.generator import Architecture, Generator
from aesstyler_cli.models.tanet import APNet, TANet


def encoder_id(model: Checkpoint) -> str:
    """A generator names the encoder inside it, which its training leaves unchanged."""
    return model.id if model.kind == "encoder" else model.trained_with["encoder_id"]


def build_encoder(model: Checkpoint, device: torch.device) -> Encoder:
    return place(model.build(lambda: ENCODERS[model.architecture["encoder"]](), "encoder."), device)


def build_tanet(scorer: Checkpoint, device: torch.device) -> TANet:
    return place(scorer.build(lambda: TANet(**scorer.architecture)), device)


def load_codebook(source: Weights, model: Checkpoint, scorer: Checkpoint, device: torch.device) -> Codebook:
    saved = load_checkpoint(source, "codebook")
    for part, wanted, other in (("encoder", encoder_id(model), model), ("scorer", scorer.id, scorer)):
        if saved.trained_with[f"{part}_id"] != wanted:
            raise InputError(
                f"{saved.path}: was built for another {part} than that of {other.path}; "
                "make one with `aesstyler build-codebook` and the same --model and --scorer"
            )
    return saved.build(lambda: Codebook(**saved.architecture, id=saved.id)).to(device)


class Networks(NamedTuple):
    generator: Generator
    apnet: APNet
    codebook: Codebook


def load_networks(model: Weights, scorer: Weights, codebook: Weights, device: torch.device) -> Networks:
    """What painting needs. Of the scorer, that is APNet alone."""
    saved, tanet = load_checkpoint(model, "generator"), load_checkpoint(scorer, "scorer")
    entries = load_codebook(codebook, saved, tanet, device)
    generator = saved.build(lambda: Generator(Architecture(**saved.architecture)))
    return Networks(place(generator, device), place(tanet.build(APNet, "apnet."), device), entries)
