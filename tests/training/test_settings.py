import json
from dataclasses import asdict, replace

import pytest

from aesstyler_cli import InputError
from aesstyler_cli.training.presets import GENERATOR
from aesstyler_cli.training.settings import choose


@pytest.mark.parametrize(
    ("change", "value"),
    [
        ("steps=5_000", 5000),
        ("learning-rate=3e-4", 3e-4),
        ("content=0", 0),
        ("phase2=False", False),
        ("style_loss=classic", "classic"),
        ("widths=8, 8,16", (8, 8, 16)),
        ("scales=[0.5,1]", (0.5, 1)),
        ('local_layers=["relu3_1", "relu4_1"]', ("relu3_1", "relu4_1")),
    ],
)
def test_a_change_sets_one_field(change, value):
    name = change.partition("=")[0].replace("-", "_")
    assert choose(GENERATOR, "collage", [change]) == replace(GENERATOR["collage"], preset="collage", **{name: value})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("steps=0", "should be greater than 0, such as 3600"),
        ("steps=1.5", "should be a valid integer"),
        ("steps", "should be a valid integer"),
        ("content=-1", "should be greater than or equal to 0"),
        ("content=inf", "should be a finite number"),
        ("codebook=2", "should be a valid boolean, such as true"),
        ("widths=8,x", "should be a valid integer, such as [16, 48, 96]"),
        ("flavour=1", "there is no such setting"),
        ("preset=full", "there is no such setting"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(change, said):
    with pytest.raises(InputError) as refusal:
        choose(GENERATOR, "collage", [change])
    assert str(refusal.value).startswith(f"--set {change}: {said}")


@pytest.mark.parametrize("preset", GENERATOR)
def test_a_recipe_is_the_same_after_it_has_been_stored(preset):
    recipe = choose(GENERATOR, preset, ["steps=7", "widths=8,8,8"])
    assert choose(GENERATOR, preset, [], json.loads(json.dumps(asdict(recipe) | {"processes": 1}))) == recipe
