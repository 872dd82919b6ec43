"""The one look of every figure: colours, Matplotlib's settings, and labels cut to fit."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

Style = dict[str, Any]  # keywords of a matplotlib line
Names = Mapping[Any, str]  # what to show for a variable, such as "log(mass)", if not its own name
RAW_NAMES: Names = frozendict()

# Okabe and Ito's colours, which stay distinct under colour blindness. Shapes or dashes always go with them.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, FAINT = "#222222", "#6b6b6b", "#e4e4e4"
COLORS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK)
MARKERS = "o^sDvP*X"
DASHES = ("-", (0, (5, 2)), (0, (1, 1.3)), (0, (5, 1.5, 1, 1.5)))
LEVEL: Style = {"color": GREY, "ls": DASHES[1], "lw": 0.8}  # a value to reach
GUIDE: Style = {"color": INK, "ls": DASHES[1], "lw": 0.7}
REGION_STYLES: dict[str, Style] = {
    "classical": {"color": ORANGE, "ls": "-"},
    "nonparametric": {"color": BLUE, "ls": DASHES[1]},
    "semiparametric": {"color": GREEN, "ls": DASHES[3]},
    "parametric": {"color": PINK, "ls": DASHES[2], "lw": 1.5},
    "jackknife": {"color": INK, "ls": "-", "lw": 0.7},
}
ORDINARY: Style = {"color": "#555555", "marker": "o", "ls": "", "alpha": 0.6}
FLAGGED: Style = {"color": RED, "marker": "^", "ls": "", "alpha": 0.85}
SMALL = 8  # points: ticks, keys and notes

SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # a fixed place spares measuring every tick
    "axes.formatter.limits": (-3, 5),
    "lines.linewidth": 1.2,
    "lines.markeredgewidth": 0,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "mvflow",
    "xtick.color": GREY,
    "xtick.labelsize": SMALL,
    "xtick.major.size": 2.5,
    "xtick.major.pad": 2.5,
    "ytick.color": GREY,
    "ytick.labelsize": SMALL,
    "ytick.major.size": 2.5,
    "ytick.major.pad": 2.5,
}


def series_style(number: int) -> Style:
    """The colour and shape of the numbered group or series. The first 56 all differ."""
    return {"color": COLORS[number % len(COLORS)], "marker": MARKERS[number % len(MARKERS)], "ls": ""}


def curve_style(number: int) -> Style:
    """The colour and dashes of the numbered group or series."""
    return {"color": COLORS[number % len(COLORS)], "ls": DASHES[number % len(DASHES)]}


def fit_style(name: str) -> Style:
    """The colour and shape of the `classical` fit, or of a robust one."""
    return series_style(0 if name.lower() == "classical" else 1)


def text_width(text: str, size: float = SMALL) -> float:
    """In inches, estimated: the reader's browser chooses the font."""
    return sum(map(_ems, text)) * size / 72


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw%…":
        return 1
    return 0.33 if character in " .,:;()fijlrt" else 0.7 if character.isupper() else 0.57


def shorten(label: object, inches: float, size: float = SMALL) -> str:
    """The label on one line. One too long loses its middle, since names often differ only at the end."""
    text = "".join(" " if c < " " or c in "\ufffe\uffff" else c for c in str(label))  # not allowed in XML
    if text_width(text, size) <= inches:
        return text
    keep = min(len(text), int(inches * 72 / size * 3))
    while keep > 2 and text_width(text[: keep - keep // 2] + "…" + text[-(keep // 2) :], size) > inches:
        keep -= 1
    return text[: keep - keep // 2] + "…" + text[len(text) - keep // 2 :]


def shorten_all(labels: Iterable[object], inches: float, size: float = SMALL) -> list[str]:
    """As `shorten`. Labels that would then look alike lose the start and the end that they share instead."""
    texts = [str(label) for label in labels]
    alike: dict[str, set[str]] = {}
    for text in texts:
        alike.setdefault(shorten(text, inches, size), set()).add(text)
    shortened = {}
    for short, same in alike.items():
        start = _shared_start(same)
        end = _shared_start(text[start:][::-1] for text in same)
        for text in same:
            middle = f"{'…' if start else ''}{text[start : len(text) - end]}{'…' if end else ''}"
            shortened[text] = short if len(same) == 1 else shorten(middle, inches, size)
    return [shortened[text] for text in texts]


def _shared_start(texts: Iterable[str]) -> int:
    """How many first characters they share, less two that are worth keeping for context."""
    shared = takewhile(lambda characters: len(set(characters)) == 1, zip(*texts, strict=False))
    return max(len(list(shared)) - 2, 0)
