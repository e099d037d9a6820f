"""What `--help` shows beyond the options: an example of each command, and no Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

EXAMPLES = {
    "stylize": "photos/ night-cafe -o painted/ --recursive --format jpg",
    "styles": "photo.jpg",
    "score": "album/ --gallery best-and-worst.png",
    "deceive": "--style-dir wikiart/ --content-dir coco/",
    "evaluate": "ours/ theirs/ --csv pairs.csv",
    "compare": "ours/ theirs/ -o comparison.pdf",
    "retrieve": "artwork.jpg --collection wikiart/",
    "enhancement": "wikiart/ --count 100",
    "study-make": "ours/ theirs/ others/ -o study.html",
    "study-score": "answers.csv --key study-key.json",
    "build-codebook": "wikiart/ -o codebook.safetensors",
    "convert-tanet": "SRCC_513_LCC_531_MSE_016.pth",
    "train generator": "photos/ artworks/ --from bundled --set steps=500",
    "train encoder": "photos/ artworks/",
    "train scorer": "ratings.csv --unrated photos/",
    "train classifier": "wikiart/ --preset dinov2",
}


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` beside a flag and `<list[Path]>` beside a list, and has no switch."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False) or parameter.nargs == -1:
            parameter.display_type_rich = lambda ctx: None
            parameter.metavar = parameter.metavar and parameter.metavar.removesuffix("...")  # Typer adds its own
        elif getattr(parameter, "multiple", False) and not parameter.metavar:
            parameter.metavar = parameter.name.upper()
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def format_help(self, ctx: Any, formatter: Any) -> None:
        if example := EXAMPLES.get(ctx.command_path.partition(" ")[2]):
            self.epilog = f"Example: {ctx.command_path} {example}"
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))
