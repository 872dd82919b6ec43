"""All that one stage gives the report. The stage builds it from its results, and stores it in its record."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mvflow.citations import Citation, cite
from mvflow.report.parts import Part, part_from_json
from mvflow.stats.core.catalog import Procedure


@dataclass
class NextStep:
    """A remedy for something unavailable. A stage offers one only after it has tried it on these data."""

    gain: str  # what it makes available, as it reads in mid-sentence
    line: str  # of the config, in YAML
    helps_all: bool = False  # whether it also mends other stages, and so goes before their steps
    excludes: list[str] = field(default_factory=list)  # columns that the rules lose, or every stage if `helps_all`


@dataclass
class Section:
    """A stage's part of the page, of the findings and of the methods paragraph.

    Attributes
    ----------
    title : str
    leads : bool
        Whether it answers the study's question, so that it and its findings come before the others.
    findings : list of str
        Whole sentences, which the terminal and the index also give. Backticks mark a setting.
    parts : list of Table, Picture or Paragraph
        Fold all that a paper does not need.
    methods : list of str
        Sentences on what was computed, and on nothing that failed.
    terms : dict
        What each technical term means. The page gives it where the term first appears.
    next_step : NextStep or None
        The page offers one step: the first that helps every stage, or else the first.
    references : dict
        Filled by `cite` and `describe`.
    short_forms : dict
        For a long description in `methods`, the words that replace it after its first mention on the page.
    """

    title: str
    leads: bool = False
    findings: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)
    next_step: NextStep | None = None
    references: dict[str, str] = field(default_factory=dict)
    short_forms: dict[str, str] = field(default_factory=dict)

    def cite(self, *citations: Citation) -> str:
        """The citations in brackets, for a methods sentence. The works join the references."""
        self.references.update(citations)
        return cite(*citations)

    def describe(self, method: Procedure) -> str:
        """An estimator or rule, for a methods sentence. The works that it cites join the references."""
        self.references.update(method.references())
        return method.describe()

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Section:
        parts = [part_from_json(part) for part in stored["parts"]]
        next_step = NextStep(**stored["next_step"]) if stored["next_step"] else None
        return cls(**{**stored, "parts": parts, "next_step": next_step})
