"""What the page, the figures and the terminal call things, and how they write numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence

from mvflow.phrases import listed

FITS = ("classical", "robust")
SCHEMES = {"apparent": "apparent", "loo": "leave-one-out", "kfold": "k-fold", "holdout": "holdout"}
# The scheme to quote when there is room for one. Every rule has k-fold, on the same folds.
PREFERRED_SCHEMES = ("kfold", "loo", "holdout", "apparent")
ABSENT = "–"
MINUS = "−"

Number = float | None  # None and NaN are both absent


def rule_phrase(title: str) -> str:
    """A rule's title as the subject of a sentence: "robust LDA", but "the logistic rule"."""
    return f"the {title} rule" if title.islower() else title


def scheme_name(scheme: str, folds: int) -> str:
    return f"{folds}-fold" if scheme == "kfold" else SCHEMES[scheme]


def preferred_scheme(schemes: Iterable[str]) -> str:
    return min(schemes, key=PREFERRED_SCHEMES.index)


def spell_priors(priors: str | Mapping[str, float]) -> str:
    """The setting `priors`, to follow "The priors are"."""
    if isinstance(priors, str):
        return "proportional to the group sizes" if priors == "proportional" else priors
    return listed(f"{prior:g} for {clip(group)}" for group, prior in priors.items())


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def clip(text: str, most: int = 80) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def names(items: Iterable[str], most: int = 12) -> str:
    """A list of the user's own labels, which may be of any length."""
    return listed(map(clip, items), most)


def percent(share: Number) -> str:
    """To one decimal, with more where that would pass for exactly none or all."""
    if share is None or math.isnan(share):
        return ABSENT
    value, decimals = round(100 * share, 10), 1
    while decimals < 5 and 0 < value < 100 and round(value, decimals) in (0, 100):
        decimals += 1
    return f"{value:.{decimals}f}%"


def level(share: float) -> str:
    """A setting such as 0.9, as "90%"."""
    return f"{100 * share:g}%"


def interval(low: Number, high: Number) -> str:
    return ABSENT if low is None or math.isnan(low) else f"{percent(low)[:-1]}–{percent(high)}"


def whole(value: Number) -> str:
    return ABSENT if value is None or math.isnan(value) else f"{round(value):,}"


def fixed(value: Number, decimals: int = 3) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    return format(value, f"z.{decimals}f" if abs(value) < 1e7 else ".2e").replace("-", MINUS).replace("inf", "∞")


def two_decimals(value: Number) -> str:
    return fixed(value, 2)


def p_value(value: Number) -> str:
    return "<0.0001" if value is not None and value < 0.0001 else fixed(value, 4)


def p_phrase(value: float) -> str:
    """As it reads in a sentence: "p = 0.031" or "p < 0.001"."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def aligned(numbers: Sequence[Number]) -> list[str]:
    """A column's numbers with the same decimals: four digits for a typical one, and two or more for any."""
    powers = sorted(math.floor(math.log10(abs(x))) for x in numbers if x and math.isfinite(x))
    decimals = min(max(3 - powers[len(powers) // 2], 1 - powers[0], 0), 6) if powers else 0
    return [
        f"{x:.2e}".replace("-", MINUS) if x and abs(x) < 10 ** (1 - decimals) else fixed(x, decimals) for x in numbers
    ]
