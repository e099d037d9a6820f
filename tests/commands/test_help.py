import pytest

from aesstyler_cli import __version__
from aesstyler_cli.commands import app, train

COMMANDS = [[command.callback.__name__.replace("_", "-")] for command in app.registered_commands]
COMMANDS += [["train", command.callback.__name__] for command in train.app.registered_commands]


def test_version(cli):
    assert cli("--version").out == f"aesstyler {__version__}\n"


@pytest.mark.parametrize("command", [[], ["train"], *COMMANDS], ids=" ".join)
def test_help_has_no_python_types_and_an_example_with_real_options(cli, command):
    text = cli(*command, "--help").out
    assert "<bool>" not in text and "list[" not in text
    if command in COMMANDS:
        options, example = text.split(f"Example: aesstyler {' '.join(command)} ")
        assert all(word in options for word in example.split() if word.startswith("-"))
