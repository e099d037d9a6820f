import json
import sys
from dataclasses import dataclass

import pytest
import stand_ins
from hypothesis import settings

from aesstyler_cli import InputError, Scorer, Stylizer
from aesstyler_cli.commands import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Command:
    """The real command, run in this process to save the seconds that importing torch takes."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, *arguments, code=0):
        self.monkeypatch.setattr(sys, "argv", ["aesstyler", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        outcome = Outcome(stop.value.code or 0, *self.capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    def refuses(self, *arguments):
        """The one line that the command fails with."""
        (line,) = self(*arguments, code=1).err.splitlines()
        return line


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Command(monkeypatch, capsys)


@pytest.fixture(scope="session")
def stylizer():
    return Stylizer(device="cpu")


@pytest.fixture(scope="session")
def scorer():
    return Scorer(device="cpu")


@pytest.fixture
def tiny_networks(monkeypatch):
    stand_ins.install(monkeypatch)


@pytest.fixture(scope="session")
def hub():
    from aesstyler_cli.engine.backbones import REPOSITORIES
    from aesstyler_cli.io.hub import locate

    try:
        for name in ("vgg16", "dinov2", "mobilenetv2", "resnet18"):
            locate(REPOSITORIES[name], "model.safetensors")
    except InputError as error:
        pytest.skip(str(error))
