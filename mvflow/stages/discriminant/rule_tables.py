"""The tables that a rule gives, which must be declared before any job runs."""

from typing import NamedTuple

from mvflow.stats.catalogs import RULES


class RuleTables(NamedTuple):
    of_the_fit: tuple[str, ...]
    of_the_rows: tuple[str, ...] = ()


# Asking a rule imports pandas, which takes as long as a whole run with nothing to do. So the default rules' answers
# are kept here, and a test holds them equal to the rules' own.
_LINEAR = RuleTables(("means", "coefficients", "scaling", "trace"), ("scores",))
KNOWN = {
    "robust_rda": RuleTables(("shrinkage", "means", "rows")),
    **dict.fromkeys(["lda", "robust_lda"], _LINEAR),
    **dict.fromkeys(["qda", "robust_qda", "distance"], RuleTables(("means", "log_determinants"))),
    "logistic": RuleTables(("coefficients", "odds_ratios"), ("esp", "slices")),
}


def tables_of(rule: str) -> RuleTables:
    return KNOWN.get(rule) or ask(rule)


def ask(rule: str) -> RuleTables:
    fitted = RULES.kind(rule).fitted
    return RuleTables(fitted.table_names, fitted.row_table_names)
