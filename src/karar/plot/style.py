"""One calm style, set on each Axes and never in Matplotlib's global settings."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, MaxNLocator, NullFormatter
from rich.cells import cell_len

from karar.messages import language, plain
from karar.messages.wording import current_language, number

# Okabe and Ito's palette, which stays distinct under colour blindness. Shapes back it up in print.
BLUE, RED = "#0072b2", "#d55e00"
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
MARKERS = "o^sDvPX*<>"
DASHES = ("-", "--", "-.", ":")
INK, MUTED, RULE, GRID = "#1f2933", "#5f6b76", "#b4bcc4", "#e9ecef"
SMALL, NORMAL = 8.5, 9.5

WIDTH, ASPECT = 5.8, 0.72  # inches, and height over width
NARROW = 5  # inches
PAD, MARGINS, ROW_GAP, LINE_HEIGHT = 0.06, 0.4, 0.085, 0.16
LABEL_LETTERS, MAX_LINES = 28, 12
MAX_LEGEND_ENTRIES = 20

_OWN = "karar"  # marks a figure whose height may be fitted to its content
# Where a line may end, best first. Column names seldom have spaces.
_BREAKS = (r"(?<= )|(?=\[)", r"(?<=[_/-])", "")


def sole_axes(figure: Figure, width: float = WIDTH, projection: str | None = None) -> Axes:
    """Give a new figure over to one picture."""
    figure.set(size_inches=(width, width * ASPECT), facecolor="white", gid=_OWN)
    figure.set_layout_engine("constrained", w_pad=PAD, h_pad=PAD)
    return figure.add_subplot(projection=projection)


def canvas(ax: Axes | None, projection: str | None = None) -> Axes:
    """The given axes, or those of a new pyplot figure, in karar's style."""
    if ax is None:
        from matplotlib import pyplot

        ax = sole_axes(pyplot.figure(), projection=projection)
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(RULE)
    ax.tick_params(which="both", color=RULE, labelcolor=MUTED, labelsize=SMALL)
    for axis in (ax.xaxis, ax.yaxis, *([ax.zaxis] if hasattr(ax, "zaxis") else [])):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(Ticks())
        axis.set_minor_formatter(NullFormatter())
    ax.set_axisbelow(True)
    return ax


def typed(text: object, letters: int = LABEL_LETTERS) -> str:
    """Text as it was typed, never as mathematics, in lines of so many letters."""
    lines = [""]
    for piece in _pieces(plain(text)[: MAX_LINES * letters + 1], letters, _BREAKS):
        if lines[-1] and _width(lines[-1] + piece) > letters:
            lines.append("")
        lines[-1] += piece
    shown = "\n".join(line.rstrip() for line in lines[:MAX_LINES])
    return (shown + "…" * (len(lines) > MAX_LINES)).replace("$", r"\$")


def _width(text: str) -> float:
    """In small letters, roughly. Statistical packages like their names in capitals."""
    text = text.rstrip()
    return cell_len(text) + sum(0.3 * c.isupper() + 0.45 * (c in "MWmw") for c in text)


def _pieces(text: str, letters: int, breaks: Sequence[str]) -> list[str]:
    if _width(text) <= letters or not breaks:
        return [text]
    parts = re.split(breaks[0], text)
    return [piece for part in parts for piece in _pieces(part, letters, breaks[1:])]


class Ticks(Formatter):
    """Tick labels in the language of the call that made them, whenever they come to be drawn."""

    def __init__(self, percent: bool = False) -> None:
        self.percent, self.language = percent, current_language()

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        return list(_tick_texts(tuple(map(float, values)), self.percent, self.language))


@lru_cache(256)  # Matplotlib asks a dozen times for each picture.
def _tick_texts(ticks: tuple[float, ...], percent: bool, code: str) -> list[str]:
    shown = np.array(ticks) * (100 if percent else 1)
    step = np.abs(np.diff(shown)).min() if len(shown) > 1 else np.abs(shown).sum()
    values = np.where(np.abs(shown) < step * 1e-6, 0.0, ticks)
    exact = (d for d in range(7) if np.allclose(shown.round(d), shown, 0, step * 1e-3))
    decimals = next(exact, None)
    spec = f",.{decimals}{'%' if percent else 'f'}"
    if decimals is None or np.abs(shown).max(initial=0) >= 1e10:
        spec = ".12g"
    with language(code):
        return [number(value, spec).replace("-", "−") for value in values]


def label_axes(ax: Axes, x: str = "", y: str = "", *, grid: Any = "both") -> None:
    ax.set_xlabel(typed(x, 44), color=INK, fontsize=NORMAL)
    ax.set_ylabel(typed(y, 38), color=INK, fontsize=NORMAL)
    fit_height(ax, ax.figure.bbox.width / ax.figure.dpi * ASPECT - LINE_HEIGHT)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=GRID, linewidth=0.8)


def as_shares(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(Ticks(percent=True))


def caption(ax: Axes, text: str, letters: int = 64) -> None:
    """A remark above the picture, which stays when the user adds a title of their own."""
    ax.set_title(typed(text, letters), loc="left", color=MUTED, fontsize=SMALL)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], inside: Any = None) -> None:
    """Beside the picture, unless a corner is known to be free."""
    if not 0 < len(entries) <= MAX_LEGEND_ENTRIES:
        return
    place: dict[str, Any] = {"loc": inside, "framealpha": 0.85}
    if not inside:
        place = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    ax.legend(
        [artist for artist, _ in entries],
        [typed(text, 34 if inside else 18) for _, text in entries],
        fontsize=SMALL,
        labelcolor=INK,
        facecolor="white",
        edgecolor="none",
        handlelength=1.5,
        handletextpad=0.5,
        **place,
    )


def row_canvas(
    ax: Axes | None, labels: Sequence[str], figures: Sequence[str] = ()
) -> tuple[Axes, np.ndarray]:
    """Axes with a row for each label, from the top, and the rows' centres. The unit is an inch.

    Any `figures` stand at the right, or under their labels in a picture as narrow as a phone's.
    """
    ax, texts = canvas(ax), [typed(label) for label in labels]
    is_narrow = ax.figure.get_gid() == _OWN and ax.figure.bbox.width / ax.figure.dpi < NARROW
    if figures and is_narrow:
        texts = [text + "\n" * bool(own) for text, own in zip(texts, figures, strict=True)]
    heights = np.array([ROW_GAP + LINE_HEIGHT * (text.count("\n") + 1) for text in texts])
    centres, total = heights.cumsum() - heights / 2, heights.sum()
    ax.locator_params(axis="x", nbins=5)
    ax.set_yticks(centres, texts)
    ax.set_ylim(total + ROW_GAP, -ROW_GAP)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.spines["left"].set_visible(False)
    if is_narrow:
        _figures_under_labels(ax, figures)
    else:
        figures_beside(ax, centres[: len(figures)], figures)
    return ax, centres


def _figures_under_labels(ax: Axes, figures: Sequence[str]) -> None:
    """Each fills the blank line that ends its label."""
    for label, text in zip(ax.get_yticklabels(), figures, strict=False):
        place = (0, label.get_position()[1]), (-3.5, 0), ax.get_yaxis_transform(), "offset points"
        lines = "\n" * label.get_text().count("\n") + text
        ax.annotate(lines, *place, ha="right", va="center", color=MUTED, size=SMALL)
        label.set_verticalalignment("center")


def label_rows(ax: Axes, title: str, remark: str = "") -> None:
    """Finish a `row_canvas`."""
    label_axes(ax, grid="x")
    ax.set_xlabel(typed(title, 34))
    caption(ax, remark, 40)
    fit_height(ax, np.ptp(ax.get_ylim()) + MARGINS)


def fit_height(ax: Axes, height: float) -> None:
    """Give a figure of karar's own this height, and room for the lines above and below."""
    if isinstance(ax.figure, Figure) and ax.figure.get_gid() == _OWN:
        lines = sum(len(text.splitlines()) for text in (ax.get_xlabel(), ax.get_title("left")))
        ax.figure.set_figheight(height + LINE_HEIGHT * lines)


def figures_beside(ax: Axes, rows: np.ndarray, texts: Sequence[str]) -> None:
    """A column of figures at the right, where no bar can run into them."""
    place: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
    look: dict[str, Any] = {"ha": "right", "va": "center", "color": INK, "size": SMALL}
    width = 6 + 5.6 * max(map(len, texts), default=0)
    for row, text in zip(rows, texts, strict=True):
        ax.annotate(text, (1, row), (width, 0), **place, **look)


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def line_style(k: int) -> dict[str, Any]:
    return {"color": colour(k), "linestyle": DASHES[k // len(COLOURS) % len(DASHES)], "lw": 1.8}


def tint(shade: str, strength: float) -> tuple[float, float, float]:
    red, green, blue = 1 - strength * (1 - np.array(to_rgb(shade)))
    return red, green, blue


def dots(ax: Axes, points: np.ndarray, k: int | None, crowd: int) -> Artist:
    """The rows of class k, or of no class. They are smaller and fainter in a larger `crowd`."""
    (drawn,) = ax.plot(
        *points.T,
        linestyle="none",
        marker="o" if k is None else MARKERS[k % len(MARKERS)],
        markersize=5.5 if crowd <= 400 else 3.8,
        color=RULE if k is None else colour(k),
        markeredgecolor="white",
        markeredgewidth=0.3,
        alpha=0.9 if crowd <= 400 else 0.65,
    )
    return drawn


def scatter(
    ax: Axes, points: np.ndarray, codes: np.ndarray, names: Sequence[str], shades: Sequence[int]
) -> list[tuple[Artist, str]]:
    """Rows by class, with their legend entries. Rarer classes lie on top; code −1 is no class."""
    dots(ax, points[codes < 0], None, len(points))
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    drawn = {
        k: dots(ax, points[codes == k], shades[k], len(points))
        for k in np.argsort(-counts, kind="stable")
    }
    return [(drawn[k], name) for k, name in enumerate(names)]
