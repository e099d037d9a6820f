"""A run that an earlier release began resumes under the same command, though presets and weights have moved on."""

from dataclasses import asdict
from pathlib import Path

from aesstyler_cli.io.checkpoints import Checkpoint
from aesstyler_cli.training.presets import GENERATOR, GeneratorRecipe, choose
from aesstyler_cli.training.state import as_stored, stored_settings

_FORMER_PRESETS = [{"bundled": GeneratorRecipe(steps=3600, batch=2, learning_rate=8e-4, muon=1.2e-3, clip=20.0)}]
_FORMERLY_BUNDLED = {"0fd398967e585222"}


def generator_recipe(folder: Path, preset: str, changes: list[str]) -> GeneratorRecipe:
    """Today's preset with the changes, unless the folder's run was begun with them and a former one."""
    recipes = [choose(GENERATOR | former, preset, changes) for former in ({}, *_FORMER_PRESETS)]
    stored = stored_settings(folder).items()
    return next((recipe for recipe in recipes if as_stored(asdict(recipe)).items() <= stored), recipes[0])


def bundled_start_id(folder: Path, bundled: Checkpoint) -> str:
    """What `--from bundled` meant when the folder's run began. Its state holds all that it took from there."""
    stored = stored_settings(folder).get("start_id", "")
    return stored if stored in _FORMERLY_BUNDLED else bundled.id
