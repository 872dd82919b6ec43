"""Figures that keep mvflow's look without changing the user's Matplotlib settings, and their SVG files."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from mvflow.plots.style import SETTINGS

# Matplotlib's settings are global, so only one thread at a time may borrow them.
_settings_lock = threading.Lock()
_this_thread = threading.local()


@contextmanager
def styled() -> Iterator[None]:
    """Build or draw a figure under mvflow's settings alone, so that no matplotlibrc gets into the results."""
    if getattr(_this_thread, "is_styled", False):
        yield
        return
    with _settings_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(SETTINGS)
        _this_thread.is_styled = True
        try:
            yield
        finally:
            _this_thread.is_styled = False


class StyledFigure(Figure):
    """Matplotlib makes ticks only as it draws, so drawing needs the settings too."""

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("dpi", 200)  # the layout is in points, which would make a coarse picture
        super().savefig(*arguments, **options)

    def _repr_svg_(self) -> str:
        """A notebook shows this, whether or not pyplot has been imported."""
        return as_svg(self)


@styled()
def as_svg(figure: Figure) -> str:
    """The figure with its text as text, and the same bytes on every run."""
    buffer = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", dpi=72, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    # Matplotlib measures with the one font that it ships; a reader's machine is likelier to have these.
    fonts = "font-family: Helvetica, Arial, 'Liberation Sans', sans-serif"
    return buffer.getvalue().replace("font-family: 'DejaVu Sans'", fonts)


def save_svg(figure: Figure, path: Path) -> None:
    path.write_text(as_svg(figure), encoding="utf-8", newline="\n")
