"""Figures at the size that a paper prints them, and the files that they are written to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aesstyler_cli.io import kinds
from aesstyler_cli.io.files import Output, check_suffix, save_plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL import Image

COLUMN, PAGE = 3.4, 7.0  # the widths of a two-column paper, in inches
DPI = 300  # what publishers ask of pictures
_VECTOR = (".pdf", ".svg")
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


def plot_output(path: Path | None) -> Output:
    """For `check_outputs`, once the extension is found good."""
    check_suffix(path, (".png", *_VECTOR))
    return path, kinds.PLOT


def gallery_output(path: Path | None) -> Output:
    """The same for a figure made of pictures, which may also have any picture's format."""
    from aesstyler_cli.io.pictures import check_format

    if path and is_vector(path):
        return path, kinds.PLOT
    check_format(path)
    return path, kinds.SHEET


def is_vector(path: Path) -> bool:
    return path.suffix.lower() in _VECTOR


def as_text(name: str) -> str:
    return name.replace("$", r"\$")  # two dollars would start a formula


@contextmanager
def drawing(output: Output, size: tuple[float, float], layout: Any = "constrained") -> Iterator[Figure]:
    """Yield an empty figure of `size` inches, and then write it."""
    from matplotlib import style  # slow to import
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    from aesstyler_cli.io.pictures import write_picture

    path, kind = output
    assert path
    with style.context(["tableau-colorblind10", _STYLE]):
        figure = Figure(size, DPI, layout=layout)
        yield figure
        if kind is kinds.PLOT:
            save_plot(figure, path)
        else:
            pixels, shape = FigureCanvasAgg(figure).print_to_buffer()
            write_picture(Image.frombytes("RGBA", shape, pixels).convert("RGB"), path, kind)


def show(axes: Any, image: Image.Image) -> None:
    """A picture without axes, at the resolution that it will be printed in."""
    axes.imshow(image, interpolation="lanczos")
    axes.set_axis_off()
