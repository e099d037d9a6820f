"""From a preset's name, a run's stored settings and `--set name=value` to the recipe that is trained."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from aesstyler_cli.errors import InputError
from aesstyler_cli.training.presets import Recipe

# Any other number may be 0, which switches something off.
_POSITIVE = {"steps", "batch", "learning_rate", "clip", "loss_size", "side", "keys", "reuse", "repeats", "judged"}
_POSITIVE |= {"adversarial_every", "aesthetic_every", "crops"}


def with_settings[R: Recipe](recipe: R, settings: Mapping[str, Any]) -> R:
    """With those of some stored settings that are its fields."""
    return TypeAdapter(type(recipe)).validate_python(asdict(recipe) | dict(settings))


def choose[R: Recipe](
    presets: Mapping[str, R], name: str, changes: Sequence[str], stored: Mapping[str, Any] | None = None
) -> R:
    """A preset with `name=value` changes.

    Presets move on, so a run that was begun with this one takes its `stored` settings instead.
    """
    if name not in presets:
        raise InputError(f"there is no preset '{name}'; choose from {', '.join(presets)}")
    recipe = replace(presets[name], preset=name)
    if stored and _began_with(recipe, stored):
        newer = {field.name: field.default for field in fields(recipe) if field.name not in stored}
        recipe = with_settings(recipe, newer | dict(stored))
    for change in changes:
        recipe = _changed(recipe, change)
    return recipe


def _began_with(recipe: Recipe, stored: Mapping[str, Any]) -> bool:
    if "preset" in stored:
        return stored["preset"] == recipe.preset
    # Runs of format version 1 do not name their preset, but a generator's encoder tells it.
    return recipe.preset == "bundled" or stored.get("encoder", "") == getattr(recipe, "encoder", None)


def _changed[R: Recipe](recipe: R, change: str) -> R:
    types = get_type_hints(type(recipe))
    del types["preset"]
    name, _, text = change.partition("=")
    name = name.replace("-", "_")
    if name not in types:
        raise InputError(f"--set {change}: there is no such setting; choose from {', '.join(types)}")
    try:
        return replace(recipe, **{name: _parse(text, types[name], name in _POSITIVE)})
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Input ").partition(",")[0]
        raise InputError(f"--set {change}: {cause}, such as {json.dumps(getattr(recipe, name))}") from error


def _parse(text: str, kind: Any, positive: bool) -> Any:
    """A tuple is written `a,b`, or as in JSON."""
    if get_origin(kind) is tuple:
        return tuple(_parse(part.strip('" '), get_args(kind)[0], positive) for part in text.strip("[]").split(","))
    if kind in (int, float):
        kind = Annotated[kind, Field(gt=0) if positive else Field(ge=0), Field(allow_inf_nan=False)]
    return TypeAdapter(kind).validate_python(text)
