"""What a run says on the terminal. The user's own text is inert there."""

import sys

from mvflow.tables.spelling import inert


def tell(message: str) -> None:
    """Write to the terminal, even while Snakemake's output is being held back."""
    print(inert(message), file=sys.__stderr__, flush=True)
