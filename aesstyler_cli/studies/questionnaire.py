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
from aesstyler_cli.evaluation.alignment import Fit, aligned
from aesstyler_cli.evaluation.pairs import spread
from aesstyler_cli.io import kinds
from aesstyler_cli.io.files import check_outputs, write_text
from aesstyler_cli.io.pictures import read_opaque, resize, scaled
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.results import Inputs
from aesstyler_cli.studies.keys import key_text

PROMPTS = {
    "style": "Which pictures best repaint the photo in the style of the artwork?",
    "aesthetics": "Which pictures are the most beautiful?",
    "ablation": "These pictures differ only a little. Which are best overall, as the photo in the artwork's style?",
}
_CHOICES = {  # the same, between two methods
    "style": "Which picture better repaints the photo in the style of the artwork?",
    "aesthetics": "Which picture is more beautiful?",
    "ablation": "These pictures differ only a little. Which is better overall, as the photo in the artwork's style?",
}
_CODES = "ABCDEF"
_SIDE = 768


def _area(image: Image.Image) -> int:
    return image.width * image.height


def _fitted(image: Image.Image) -> tuple[int, int]:
    return scaled(image.size, min(1, _SIDE / max(image.size)))


def _embedded(image: Image.Image, size: tuple[int, int]) -> str:
    """Encoded afresh, so that neither size, format nor metadata tells the methods apart."""
    data = io.BytesIO()
    resize(image, size).save(data, "JPEG", quality=92, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def _question(
    pair: str, paths: dict[str, Path], sources: tuple[Path, ...], fit: Fit
) -> tuple[list[str], dict[str, str], float]:
    """The embedded content and style, each method's embedded result, and the results' shape."""
    results, shown = {method: read_opaque(path) for method, path in paths.items()}, list(map(read_opaque, sources))
    content, results = aligned(shown[0] if shown else max(results.values(), key=_area), results, fit, pair)
    size = _fitted(max(results.values(), key=_area))
    embedded = [_embedded(image, _fitted(image)) for image in ([content, shown[1]] if shown else ())]
    return embedded, {method: _embedded(image, size) for method, image in results.items()}, size[0] / size[1]


def make_study(
    results: dict[str, dict[str, Path]],
    inputs: Inputs | None,
    kind: str,
    count: int,
    seed: int,
    page: Path,
    key_path: Path,
    reporter: Reporter,
    fit: Fit = None,
    force: bool = False,
) -> int:
    """Write the page and its key, and return the number of questions. Without `inputs`, those stay hidden."""
    read = [path for paths in results.values() for path in paths.values()]
    read += [*inputs.contents, *inputs.styles] if inputs else []
    check_outputs([(page, kinds.STUDY_PAGE), (key_path, kinds.STUDY_KEY)], read, force)
    sources = {pair: inputs.of(next(iter(own.values()))) if inputs else () for pair, own in results.items()}
    random = Random(seed)
    pairs = spread(list(results), count, lambda pair: sources[pair] or pair.partition("__")[::2], random)
    shown: Counter[str] = Counter()
    questions: list[dict[str, Any]] = []
    codes = []
    for pair in reporter.track(pairs, len(pairs), "Making questions"):
        methods = sorted(results[pair], key=lambda method: (shown[method], random.random()))[: len(_CODES)]
        shown.update(methods)
        random.shuffle(methods)
        codes.append(dict(zip(_CODES, methods, strict=False)))
        originals, pictures, aspect = _question(pair, {m: results[pair][m] for m in methods}, sources[pair], fit)
        by_code = {code: pictures[method] for code, method in codes[-1].items()}
        questions.append({"sources": originals, "results": by_code, "aspect": aspect})
    study = hashlib.sha256(json.dumps([kind, questions, codes]).encode()).hexdigest()[:8]
    for number, question in enumerate(questions, 1):
        question["id"] = f"study-{study}-{number}"
    key = key_text(kind, {question["id"]: own for question, own in zip(questions, codes, strict=True)}, pairs)
    if (
        key_path.is_file()
        and kinds.STUDY_KEY.recognises(key_path)
        and json.loads(key_path.read_bytes()) != json.loads(key)
    ):
        raise InputError(f"{key_path}: is another study's key, and its answers need it; choose another --out or --key")
    template = jinja2.Template((files(__package__) / "questionnaire.html").read_text("utf-8"), autoescape=True)
    choice = len(shown) == 2
    prompt = (_CHOICES if choice else PROMPTS)[kind]
    write_text(key_path, key)
    write_text(page, template.render(prompt=prompt, places=1 if choice else 3, study=study, questions=questions))
    return len(questions)
