"""A questionnaire as one HTML file that names no method."""

import base64
import hashlib
import io
import json
from collections import Counter
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any

import jinja2
from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.files import check_outputs, write_text
from aesstyler_cli.io.pictures import read_opaque, resize, scaled
from aesstyler_cli.io.reports import Reporter
from aesstyler_cli.io.results import Inputs
from aesstyler_cli.studies.keys import key_text

PROMPTS = {
    "style": "Which pictures best repaint the photo in the style of the artwork?",
    "aesthetics": "Which pictures are the most beautiful?",
    "ablation": "These pictures differ only a little. Which are best overall, as the photo in the artwork's style?",
}
_CODES = "ABCDEF"
_SIDE = 768


def _fitted(image: Image.Image) -> tuple[int, int]:
    return scaled(image.size, min(1, _SIDE / max(image.size)))


def _embedded(image: Image.Image, size: tuple[int, int]) -> str:
    """Encoded afresh, so that neither size, format nor metadata tells the methods apart."""
    data = io.BytesIO()
    resize(image, size).save(data, "JPEG", quality=92, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def make_study(
    results: dict[str, dict[str, Path]],
    inputs: Inputs | None,
    kind: str,
    count: int,
    seed: int,
    page: Path,
    key_path: Path,
    reporter: Reporter,
) -> int:
    """Write the page and its key, and return the number of questions. Without `inputs`, those stay hidden."""
    check_outputs([page, key_path], [path for paths in results.values() for path in paths.values()])
    if page.resolve() == key_path.resolve():
        raise InputError(f"{key_path}: the key must be another file than the questionnaire")
    random = Random(seed)
    pairs = random.sample(list(results), min(count, len(results)))
    shown: Counter[str] = Counter()
    questions: list[dict[str, Any]] = []
    codes = []
    for pair in reporter.track(pairs, len(pairs), "Making questions"):
        methods = sorted(results[pair], key=lambda method: (shown[method], random.random()))[: len(_CODES)]
        shown.update(methods)
        random.shuffle(methods)
        codes.append(dict(zip(_CODES, methods, strict=False)))
        images = {code: read_opaque(results[pair][method]) for code, method in codes[-1].items()}
        size = _fitted(max(images.values(), key=lambda image: image.width * image.height))
        sources = map(read_opaque, inputs.of(results[pair][methods[0]]) if inputs else ())
        questions.append(
            {
                "sources": [_embedded(image, _fitted(image)) for image in sources],
                "results": {code: _embedded(image, size) for code, image in images.items()},
            }
        )
    study = hashlib.sha256(json.dumps([kind, questions, codes]).encode()).hexdigest()[:8]
    for number, question in enumerate(questions, 1):
        question["id"] = f"study-{study}-{number}"
    key = key_text(kind, {question["id"]: own for question, own in zip(questions, codes, strict=True)}, pairs)
    if key_path.exists() and key_path.read_bytes().split() != key.encode().split():
        raise InputError(f"{key_path}: is another study's key, and its answers need it; choose another --out or --key")
    template = jinja2.Template((files(__package__) / "questionnaire.html").read_text("utf-8"), autoescape=True)
    write_text(key_path, key)
    write_text(page, template.render(prompt=PROMPTS[kind], study=study, questions=questions))
    return len(questions)
