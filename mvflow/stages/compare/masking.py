"""One gross value inflates the spread, and can hide any difference between the groups from the classical tests."""

from contextlib import suppress

from mvflow.errors import UnavailableError
from mvflow.phrases import counted
from mvflow.report.section import Section
from mvflow.stats.compare_groups import LEVEL, GroupComparison, compare
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.outliers import outliers_of
from mvflow.words import p_phrase


def check_masking(section: Section, comparison: GroupComparison, sample: Sample) -> None:
    """Where MANOVA finds nothing, repeat it without the outliers, and give that result beside it."""
    if comparison.p_value is None or comparison.p_value < LEVEL:
        return
    flagged = outliers_of(sample).flagged.to_numpy()
    if not flagged.any():
        return
    with suppress(UnavailableError):
        p_value = compare(sample.only([rows[~flagged[rows]] for rows in sample.members])).p_value
        if p_value is not None:
            verdict = "they differ" if p_value < LEVEL else "none is found either"
            without = counted(int(flagged.sum()), "outlier")
            section.findings[0] += f" Without {without}, {verdict} ({p_phrase(p_value)})."
            section.methods.append("As MANOVA found no difference, it was repeated without the outliers.")
