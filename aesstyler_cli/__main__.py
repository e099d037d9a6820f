"""`python -m aesstyler_cli`, which is how `torchrun` starts the command."""

from aesstyler_cli.commands import main

main()
