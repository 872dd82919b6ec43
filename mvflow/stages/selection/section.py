"""The report's account of the selection: one smaller model, and then the other searches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mvflow.citations import Citation
from mvflow.phrases import counted, listed
from mvflow.report.parts import SHOWN_ROWS, Cell, Column, Paragraph, Part, Picture, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.classify import Published
from mvflow.stages.error_rates import (
    CLOSE,
    beats_chance,
    by_group_table,
    overall_column,
    weighted_column,
    weighting,
    with_interval,
)
from mvflow.stages.inputs import shown_names
from mvflow.stages.rule_parts import classified_rows, fitted_tables
from mvflow.stages.training import Training
from mvflow.stats.selection.defaults import WHOLE_PATHS_UP_TO
from mvflow.stats.selection.nested import NestedError
from mvflow.stats.selection.plan import Plan
from mvflow.stats.selection.search import SIGNIFICANCE
from mvflow.stats.selection.select import Selection
from mvflow.words import (
    capital,
    level,
    names,
    p_value,
    percent,
    rule_phrase,
    scheme_name,
    spell_priors,
    two_decimals,
    whole,
)

MOST_NAMED = 10  # variables in the findings
LAST_STEPS = 5  # that a long path's table shows, up to the chosen one
STABLE = 0.5  # the share of folds below which a variable is no stable finding
TERMS = {"nested error": "the error when the whole search is repeated without the rows that it is tested on"}

AMBROISE_2002 = Citation(
    "Ambroise and McLachlan, 2002",
    "Ambroise, C. and McLachlan, G. J. (2002). Selection bias in gene extraction on the basis of microarray "
    "gene-expression data. Proceedings of the National Academy of Sciences, 99, 6562–6566.",
)
BREIMAN_1984 = Citation(
    "Breiman et al., 1984",
    "Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. (1984). Classification and Regression Trees. "
    "Wadsworth.",
)


@dataclass(frozen=True, eq=False)
class Search:
    """One search that ran, with all that came of it."""

    plan: Plan
    selection: Selection
    published: Published
    nested: NestedError | None

    @property
    def key(self) -> tuple[str, str]:
        return self.plan.rule.name, self.plan.direction

    @property
    def title(self) -> str:
        return f"{capital(self.plan.rule.title)}, {self.plan.direction}"

    @property
    def has_strides(self) -> bool:
        """Whether many variables entered in one step."""
        return bool((self.selection.path["size"].diff() > 1).any())

    def kept(self, training: Training, explained: bool = False) -> list[str]:
        """The selected variables, each with the share of the folds that chose it. The first can say what that is."""
        variables = training.shown([str(name) for name in self.selection.selected])
        if not self.nested:
            return variables
        shares = [f"{share:.0%}" for share in self.nested.frequency[self.selection.selected]]
        if explained:
            shares[0] = f"chosen in {shares[0]} of folds"
        return [f"{name} ({share})" for name, share in zip(variables, shares, strict=True)]


def section(searches: Sequence[Search], training: Training) -> Section:
    found = Section("Variable selection", leads=True, terms=dict(TERMS))
    if searches:
        for search in searches:
            found.terms |= search.plan.rule.terms
        found.findings = [" ".join(_smaller_model(searches[0], training))]
        found.parts = list(_parts(searches, training))
        found.methods = list(_methods(found, searches, training))
    return found


def _smaller_model(search: Search, training: Training) -> Iterator[str]:
    size, total, nested = len(search.selection.selected), len(training.variables), search.nested
    who = f"{capital(search.plan.direction)} selection for {rule_phrase(search.plan.rule.title)}"
    count = f"{size:,} of {total:,} variables" if size < total else "every variable"
    if size == total > MOST_NAMED:
        yield f"{who} finds no smaller model, and keeps all {total:,} variables."
    else:
        yield f"{who} keeps {count}: {listed(search.kept(training, explained=True), MOST_NAMED)}."
    if not nested:
        yield "Its error was not estimated, so the choice is untested."
        return
    error = f"It has a nested error of {with_interval(nested.rate, nested.interval)}"
    if abs(nested.weighted_rate - nested.rate) > CLOSE:
        error += f", or {percent(nested.weighted_rate)} {weighting(nested)}"
    yield f"{error}."
    if not beats_chance(nested):
        yield "That is not shown to be better than guessing, so its choice means little."
    elif nested.frequency[search.selection.selected].min() < STABLE:
        yield f"A variable chosen in under {level(STABLE)} of folds is no stable finding."


def _parts(searches: Sequence[Search], training: Training) -> Iterator[Part]:
    yield _overview(searches, training)
    stop = "went by Wilks' Λ" if searches[0].plan.wilks else "chose the smallest within one standard error of the best"
    if any(search.has_strides for search in searches):
        stop += ", but kept to the batches if one of them was best. A dashed line leads to a batch of many variables"
    yield Picture("paths", "Selection paths", f"The error of each subset visited. The search {stop}.", folded=True)
    reading = "How often each variable was chosen when the search was repeated in the folds."
    yield Picture("frequency", "Selection frequencies", reading, folded=True)
    if nested := {search.title: search.nested for search in searches if search.nested}:
        yield by_group_table("Nested error by group", nested, "nested_by_group.csv")
    yield _path(searches[0], training)
    yield from fitted_tables({searches[0].title: searches[0].published}, shown_names(training.clean))
    yield from classified_rows({search.title: search.published for search in searches}, training.clean.source.id)
    yield Paragraph("The frequencies and confusion matrices:", ["frequency.csv", "nested_confusion.csv"], folded=True)


def _overview(searches: Sequence[Search], training: Training) -> Table:
    titles = [Cell(search.title, strong=search is searches[0]) for search in searches]
    columns, nested = [Column("Search", titles, look="text")], [search.nested for search in searches]
    reading = "The error that a search saw is too low, as the subset was picked to do well on those rows."
    if any(nested):
        columns.append(overall_column("Nested error", nested))
        if any(error and percent(error.rate) != percent(error.weighted_rate) for error in nested):
            columns.append(weighted_column(nested))
        reading += (
            " Quote the nested error of the search in bold. In brackets is the share of folds that chose a variable."
        )
    if any(search.published.test for search in searches):
        columns.append(overall_column("Test set", [search.published.test for search in searches]))
    seen = numbers("In search", [search.selection.path.query("chosen")["rate"].item() for search in searches], percent)
    seen.look = "optimistic"
    kept = [Cell(counted(len(s.selection.selected), "variable"), [listed(s.kept(training), 20)]) for s in searches]
    columns += [seen, Column("Selected", kept, look="text")]
    return Table("Selected variables and their errors", reading, columns, ["nested.csv", "paths.csv"])


def _path(search: Search, training: Training) -> Table:
    path, shown = search.selection.path, shown_names(training.clean)
    chosen_at = int(path["chosen"].argmax())
    is_cut = chosen_at >= SHOWN_ROWS
    if is_cut:  # the first steps, and those that lead to the chosen one
        path = path.iloc[[*range(SHOWN_ROWS - LAST_STEPS), *range(chosen_at + 1 - LAST_STEPS, chosen_at + 1)]]
    changes = (change.partition(" ") for change in path["change"])
    steps = text("Step", (f"{verb} {shown.get(name, name)}" if verb else "start" for verb, _, name in changes))
    for cell, chosen in zip(steps.cells, path["chosen"], strict=False):
        cell.strong = bool(chosen)
    seen = [numbers("Error", path["rate"], percent), numbers("Weighted", path["weighted_rate"], percent)]
    for column in seen:
        column.look = "optimistic"
    columns = [steps, numbers("Variables", path["size"], whole), *seen, numbers("Wilks' Λ", path["wilks_lambda"])]
    if search.plan.wilks:
        columns += [numbers("F", path["f"], two_decimals), numbers("p", path["p_value"], p_value)]
    reading = "The subsets in the order visited. Bold marks the step that gave the chosen one."
    if is_cut:
        reading += f" Steps are left out before the last {LAST_STEPS} rows."
    return Table(f"Path of {search.title}", reading, columns, ["paths.csv"], folded=True, partial=is_cut)


def _methods(section: Section, searches: Sequence[Search], training: Training) -> Iterator[str]:
    settings, folds = training.settings, searches[0].plan.outer.count(training.sample)
    by_criterion: dict[str, list[str]] = {}
    for search in searches:
        what = f"{search.plan.direction} for {rule_phrase(search.plan.rule.title)}"
        by_criterion.setdefault(_criterion(search.plan, folds), []).append(what)
    for criterion, alike in by_criterion.items():
        yield f"Variables were selected ({listed(alike)}) {criterion}."
    if any(search.plan.rule.prior_source == "given" or search.plan.by_priors for search in searches):
        yield f"The priors in the selection were {spell_priors(settings['priors'])}."
    if not searches[0].plan.wilks:
        yield f"We chose the smallest subset within one standard error of the best {section.cite(BREIMAN_1984)}."
    if any(search.plan.stops_before_noise for search in searches):
        yield (
            "As there were more variables than cases, a forward search stopped at the first variable whose partial F "
            f"test had a p-value above {SIGNIFICANCE} divided by the number of candidates."
        )
    if any(search.has_strides for search in searches):
        yield (
            f"As the variables outside a forward search's first {WHOLE_PATHS_UP_TO} still separated the groups "
            "together, they entered in batches, in the order of their partial F. Where a batch gave the lowest error, "
            "the choice was among the batches alone."
        )
    if settings["force"]:
        yield f"Every subset included {names(training.shown(training.columns(settings['force'])))}."
    if settings["max_variables"]:
        yield f"Subsets were limited to {counted(settings['max_variables'], 'variable')}."
    if tested := [search.title for search in searches if search.nested]:
        which = "a selected rule" if len(tested) == len(searches) else f"a selected rule ({'; '.join(tested)} only)"
        yield (
            f"The error of {which} was estimated by nested {folds}-fold cross-validation, repeating the whole "
            f"selection within each fold {section.cite(AMBROISE_2002)}."
        )


def _criterion(plan: Plan, folds: int) -> str:
    if plan.wilks:
        return f"by the partial F test of Wilks' lambda at the {SIGNIFICANCE} level"
    weighted = " weighted by the priors" if plan.by_priors else ""
    return f"by minimising the {scheme_name(plan.scheme.name, folds)} error rate{weighted}"
