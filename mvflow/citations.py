"""How a method cites the literature. Each citation lives beside the method that it credits."""

from typing import NamedTuple


class Citation(NamedTuple):
    key: str  # as it reads in a sentence, such as "Olive, 2017"
    reference: str  # its entry in a list of references


def cite(*citations: Citation) -> str:
    """The citations in brackets, to follow a method's name."""
    return f"({'; '.join(citation.key for citation in citations)})"
