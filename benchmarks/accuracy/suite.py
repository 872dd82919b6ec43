"""The accuracy suite: the outlier screen, the rules and monitoring, on public tables."""

from pathlib import Path

from benchmarks.accuracy import monitoring, rules, screens, weak_cases
from benchmarks.accuracy.tables import DEFAULT_LIST, load_tables


def main(listing: Path = DEFAULT_LIST) -> bool:
    """Print the figures for the tables of a list, and return whether every target holds."""
    if not listing.exists():
        raise SystemExit(
            f"There is no list of tables at {listing}. Name one with --tables. "
            "`python -m benchmarks.accuracy.other_tables FILE` writes one."
        )
    tables = load_tables(listing)
    parts = {
        "The screen on real tables": lambda: screens.real_tables(tables),
        "Robust PCA": lambda: screens.robust_pcas(tables),
        "Clean rows flagged": screens.clean_rows,
        "Where the screen is weak": weak_cases.report,
        "Rules": lambda: rules.report(tables),
        "Monitoring": lambda: monitoring.report(tables),
    }
    holds = []
    for title, measure in parts.items():
        print(f"\n### {title}\n")
        holds.append(measure())
    return all(holds)
