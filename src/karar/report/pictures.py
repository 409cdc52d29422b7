"""A document's pictures, drawn for a page or saved as files."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from karar import plot
from karar.disk.atomic import PathLike
from karar.messages.document import Picture, Plot
from karar.plot import style
from karar.plot.saving import PRINT_DPI, save

WIDTH, WIDE = 4.7, 7.0  # inches. The first is half a desktop page, and still legible on a phone.
POINTS_PER_INCH, NAME_LETTERS = 72, 50
LINE_ART_DPI = 600

_PLOTS: dict[Plot, Callable[..., Any]] = {
    Plot.BY_GROUP: plot.by_group,
    Plot.CALIBRATION: plot.calibration,
    Plot.CUT_OFFS: plot.cut_offs,
    Plot.DECISION_CURVE: plot.decision_curve,
    Plot.ODDS_RATIO_CURVE: plot.odds_ratio_curve,
    Plot.ODDS_RATIOS: plot.odds_ratios,
    Plot.OPTIMISM: plot.optimism,
    Plot.NOMOGRAM: plot.nomogram,
    Plot.RISK_RATIOS: plot.risk_ratios,
    Plot.ROC: plot.roc,
    Plot.TREND: plot.trend,
}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, to be searched, in fonts that have every script.
    "svg.hashsalt": "karar",
    "axes.titley": 1.0,  # or each tick label is measured again to place the title
}
_settings_lock = threading.Lock()  # the SVG writer reads only Matplotlib's global settings


class Bitmap(NamedTuple):
    png: io.BytesIO
    width: float  # inches
    height: float


def inline_svg(picture: Picture) -> str:
    return _inline(svg_file(picture).decode())


def svg_file(picture: Picture) -> bytes:
    with _drawn(picture, POINTS_PER_INCH) as figure:
        FigureCanvasSVG(figure)
        renderer = RendererSVG(*figure.bbox.size, svg := io.StringIO(), image_dpi=150)
        _lay_out(figure, renderer)
        figure.draw(renderer)
        renderer.finalize()
    return svg.getvalue().encode(errors="backslashreplace")


def bitmap(picture: Picture, dpi: int) -> Bitmap:
    with _drawn(picture, dpi) as figure:
        _lay_out(figure, FigureCanvasAgg(figure).get_renderer())
        figure.savefig(png := io.BytesIO(), format="png", dpi=dpi)
    return Bitmap(png, *figure.get_size_inches())


def save_all(pictures: Sequence[Picture], folder: PathLike, suffix: str) -> None:
    """Numbered as the figures of a Word report are, and named after their titles."""
    for k, picture in enumerate(pictures, 1):
        name = "-".join([f"{k:02}", *re.findall(r"\w+", picture.title[:NAME_LETTERS])])
        with _drawn(picture, PRINT_DPI) as figure:
            save(figure.axes[0], Path(folder, f"{name}.{suffix}"))


def save_picture(picture: Picture, path: PathLike, millimetres: float) -> None:
    """At the width that a journal will print it, so that its letters keep their size."""
    with _drawn(picture, LINE_ART_DPI, millimetres / 25.4) as figure:
        save(figure.axes[0], path, dpi=LINE_ART_DPI)


@contextmanager
def _drawn(picture: Picture, dpi: int, inches: float | None = None) -> Iterator[Figure]:
    """On a figure that pyplot never sees, whatever the user's own style."""
    draw = _PLOTS[picture.draw] if isinstance(picture.draw, Plot) else picture.draw
    with (
        _settings_lock,
        matplotlib.style.context(["default", _SETTINGS]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(dpi=dpi)
        ax = style.sole_axes(figure, inches or (WIDE if picture.wide else WIDTH))
        if inches and inches < WIDTH:  # Letters keep their size, and so need the usual height.
            figure.set_figheight(WIDTH * style.ASPECT)
        draw(*picture.data, ax=ax, **picture.options)
        yield figure


def _lay_out(figure: Figure, renderer: RendererBase) -> None:
    """Give lone axes the room that their labels leave.

    Labels are measured once. Constrained layout, which several axes need, measures them three
    times, and that was half of a picture's time.
    """
    if len(figure.axes) > 1:
        return
    figure.set_layout_engine(None)
    [ax] = figure.axes
    ax.set_position((0.25, 0.2, 0.6, 0.7))  # near its final size, on which an overhang depends
    outer = ax.get_tightbbox(renderer, for_layout_only=True)
    assert outer is not None
    pad = style.PAD * figure.dpi * np.array([[1], [-1]])
    corners = figure.bbox.get_points() + pad + ax.bbox.get_points() - outer.get_points()
    ax.set_position(Bbox(corners / figure.bbox.size))


def _inline(svg: str) -> str:
    """Without what only a file needs, or would clash between pictures. Users' text has no `<`."""
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r"<g id=\"[^\"]*\"", "<g", svg)
    return re.sub(r"<[^>]*>\s*", lambda tag: _compact(tag[0]), svg)


def _compact(tag: str) -> str:
    tag = re.sub(r' xmlns(:\w+)?="[^"]*"', "", " ".join(tag.split()))
    return (
        re.sub(r"(?<=\d\.\d\d)\d+(?=[ \"])", "", tag) if tag.startswith(("<use", "<path")) else tag
    )
