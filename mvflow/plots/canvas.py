"""Figures that keep mvflow's look without changing the user's Matplotlib settings, and their SVG files."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from mvflow.plots.style import SETTINGS

SVG_DPI = 72  # its unit is the point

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


class _Svg(RendererSVG):
    """Remembers the size of each text from figure to figure. Measuring is a sixth of the time to draw one."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        return _measured(s, prop.copy(), ismath)


_measured = lru_cache(maxsize=4096)(text_to_path.get_text_width_height_descent)


@styled()
def as_svg(figure: Figure) -> str:
    """The figure with its text as text, and the same bytes on every run."""
    buffer, dpi, (width, height) = io.StringIO(), figure.dpi, figure.get_size_inches() * SVG_DPI
    renderer = _Svg(width, height, buffer, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    with warnings.catch_warnings(), ExitStack() as afterwards:
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        afterwards.callback(figure.set_dpi, dpi)
        figure.set_dpi(SVG_DPI)
        figure.draw(renderer)
    renderer.finalize()
    # Matplotlib measures with the one font that it ships; a reader's machine is likelier to have these.
    fonts = "font-family: Helvetica, Arial, 'Liberation Sans', sans-serif"
    return buffer.getvalue().replace("font-family: 'DejaVu Sans'", fonts)


def save_svg(figure: Figure, path: Path) -> None:
    path.write_text(as_svg(figure), encoding="utf-8", newline="\n")
