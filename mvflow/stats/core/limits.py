"""The largest inputs that each method takes. Past them, mvflow refuses before it spends the memory."""

from mvflow.errors import LimitError

MAX_GROUPS = 200
MAX_VARIABLES = 100_000  # PCA and forward selection
MAX_INVERTED_VARIABLES = 2_000  # every method that inverts a covariance matrix
MAX_PAIRWISE_ROWS = 50_000  # rules that compare each new row with each training row
MAX_REFITS = 500_000  # fits in one leave-one-out or one selection that has no closed form
MAX_REFITTED_ROWS = 2_000_000_000  # those fits times their rows


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise LimitError(f"{count:,} {what} are past the limit of {limit:,}. {remedy}")


def check_refits(fits: int, rows: int, remedy: str) -> None:
    check_limit(fits, min(MAX_REFITS, MAX_REFITTED_ROWS // rows), f"refits of {rows:,} rows", remedy)
