"""Olive's guidelines on how many rows a method wants for each variable."""

from mvflow.phrases import quoted
from mvflow.stats.core.sample import Sample


def too_few_rows(rows: int, variables: int, factor: int, method: str) -> str | None:
    if rows > factor * variables:
        return None
    return f"{_guideline(variables, factor, method)}, and there are {rows:,}. Read it with caution."


def too_few_in_groups(sample: Sample, factor: int, method: str) -> str | None:
    p = len(sample.table.names)
    small = sample.groups[sample.counts <= factor * p]
    if len(sample.groups) == 1:
        return too_few_rows(sample.counts[0], p, factor, method)
    if not len(small):
        return None
    short = f"{quoted(small)} {'falls' if len(small) == 1 else 'fall'} short"
    return f"{_guideline(p, factor, method)} in each group, and {short}. Read it with caution."


def _guideline(variables: int, factor: int, method: str) -> str:
    return f"{method} wants more than {factor}p = {factor * variables:,} rows"
