"""Messages for the user, in which their own text is inert."""

import sys

from mvflow.tables.spelling import inert


def tell(message: str) -> None:
    """Write to the terminal, even while Snakemake's output is being held back."""
    print(inert(message), file=sys.__stderr__, flush=True)
