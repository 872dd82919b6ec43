"""How every result shows itself: as text, as HTML in a notebook, and as a figure."""

from abc import ABC, abstractmethod
from html import escape
from importlib import import_module
from typing import ClassVar

import pandas as pd
lazy from matplotlib.figure import Figure

from mvflow.errors import unknown


class Result(ABC):
    """A subclass gives its `headline` and `shown` tables, and names the module that draws it."""

    # A module of `mvflow.plots`. Its `KINDS` maps each kind of figure, the main one first, to a function of the result.
    figures: ClassVar[str]

    @abstractmethod
    def headline(self) -> str:
        """The result in one sentence."""

    def shown(self) -> dict[str, pd.DataFrame]:
        """The tables to display, by title, the main one first."""
        return {}

    def remarks(self) -> list[str]:
        """What a reader of this result must know."""
        return []

    def plot(self, kind: str | None = None) -> Figure:
        """Draw the report's figure for this result.

        Parameters
        ----------
        kind : str, optional
            Which figure to draw, if not the main one. The result's docstring lists the kinds.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook displays it, and its `savefig` writes it. Matplotlib's settings are left as they were.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.pca(x).plot("loadings").savefig("loadings.png", dpi=300)  # doctest: +SKIP
        """
        kinds = import_module(f"mvflow.plots.{self.figures}").KINDS  # only now, since Matplotlib is slow to import
        if kind is not None and kind not in kinds:
            raise unknown("kind of figure", kind, kinds)
        return kinds[kind or next(iter(kinds))](self)

    def __repr__(self) -> str:
        main_table = [str(table) for table in list(self.shown().values())[:1]]
        return "\n".join([self.headline(), *self.remarks(), *main_table])

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{escape(self.headline())}</strong></p>"]
        parts += [f"<p>{escape(remark)}</p>" for remark in self.remarks()]
        for place, (title, table) in enumerate(self.shown().items()):
            body = table.to_html(max_rows=20, max_cols=12, float_format="{:.4g}".format, na_rep="–", border=0)
            opening = "<details open>" if place == 0 else "<details>"
            parts.append(f"{opening}<summary>{escape(title)}</summary>{body}</details>")
        # The classes keep a notebook from typesetting a label that has two dollar signs.
        return f'<div class="mvflow tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
