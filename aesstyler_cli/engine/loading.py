"""Networks from checkpoints, and the check that a generator, a scorer and a codebook belong together."""

from typing import Any

import torch

from aesstyler_cli.engine.devices import to_device
from aesstyler_cli.engine.retrieval import Retriever
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import BUNDLED, Checkpoint, Weights, load_checkpoint
from aesstyler_cli.models.baselines.generator import BaselineGenerator
from aesstyler_cli.models.codebook import Codebook
from aesstyler_cli.models.collage.generator import CollageGenerator
from aesstyler_cli.models.encoder import ENCODERS, Encoder
from aesstyler_cli.models.painter.generator import Painter
from aesstyler_cli.models.tanet import APNet, TANet

Generator = Painter | CollageGenerator | BaselineGenerator
GENERATORS: dict[str, Any] = {network.name: network for network in (Painter, CollageGenerator, BaselineGenerator)}
_BUNDLED_ENCODERS = ("encoder-slim.safetensors", "generator.safetensors")


def encoder_id(model: Checkpoint) -> str:
    """A generator names the encoder inside it, which its training leaves unchanged."""
    return model.id if model.kind == "encoder" else model.trained_with["encoder_id"]


def build_encoder(model: Checkpoint, device: torch.device) -> Encoder:
    return to_device(model.build(lambda: ENCODERS[model.architecture["encoder"]](), "encoder."), device)


def build_tanet(scorer: Checkpoint, device: torch.device) -> TANet:
    return to_device(scorer.build(lambda: TANet(**scorer.architecture)), device)


def bundled_encoder(*, id: str | None = None, name: str | None = None) -> Checkpoint | None:
    """The wheel keeps every encoder that a release has bundled, since users' codebooks and runs name them."""
    candidates = (load_checkpoint(BUNDLED / file, "encoder", "generator") for file in _BUNDLED_ENCODERS)
    return next((one for one in candidates if id == encoder_id(one) or name == one.architecture["encoder"]), None)


def load_retriever(source: Weights, model: Checkpoint, scorer: Checkpoint, device: torch.device) -> Retriever:
    """A codebook fits the scorer that it was built with, and needs its encoder: the model's own, or a bundled one."""
    saved = load_checkpoint(source, "codebook")

    def misfit(part: str, other: Checkpoint) -> InputError:
        return InputError(
            f"{saved.path}: was built for another {part} than that of {other.path}; "
            "make one with `aesstyler build-codebook` and the same --model and --scorer"
        )

    wanted = saved.trained_with["encoder_id"]
    encoder = model if wanted == encoder_id(model) else bundled_encoder(id=wanted)
    if encoder is None:
        raise misfit("encoder", model)
    if saved.trained_with["scorer_id"] != scorer.id:
        raise misfit("scorer", scorer)
    codebook = saved.build(lambda: Codebook(**saved.architecture, id=saved.id)).to(device)
    return Retriever(codebook, build_encoder(encoder, device), to_device(scorer.build(APNet, "apnet."), device))


def build_generator(saved: Checkpoint, device: torch.device) -> Generator:
    def make() -> Generator:
        settings = dict(saved.architecture)
        network = GENERATORS[settings.pop("name")]
        return network(network.Architecture(**settings))

    return to_device(saved.build(make), device)
