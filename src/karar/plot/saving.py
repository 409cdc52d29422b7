"""A picture as a file that a journal takes."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from karar.disk.atomic import PathLike, replacing
from karar.messages import KararError

PRINT_DPI = 300


def save(ax: Axes, path: PathLike, *, dpi: int = PRINT_DPI) -> None:
    """Write the figure that holds `ax` as .svg or .pdf, or as .png or .tiff at 300 dpi."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    with replacing(path) as draft, matplotlib.rc_context({"pdf.fonttype": 42}):
        kind = picture_format(path)
        packing: dict[str, Any] = (
            {"pil_kwargs": {"compression": "tiff_lzw"}} if kind == "tiff" else {}
        )
        figure.savefig(draft, format=kind, dpi=dpi, **packing)


def picture_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".svg", ".pdf", ".png", ".tiff"):
        raise KararError("{path!r} must end in .svg, .pdf, .png or .tiff.", path=str(path))
    return suffix[1:]
