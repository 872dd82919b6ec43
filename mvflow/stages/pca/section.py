"""The report's account of the principal components."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from mvflow.phrases import counted, listed
from mvflow.report.parts import (
    SHOWN_COLUMNS,
    SHOWN_ROWS,
    Cell,
    Column,
    Paragraph,
    Part,
    Picture,
    Table,
    numbers,
    side_by_side,
    text,
)
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs
from mvflow.stats.components.outlier_map import HUBERT_2005
from mvflow.stats.components.parallel import HORN_1965
from mvflow.stats.components.varimax import KAISER_1958
from mvflow.stats.pca import PCA
from mvflow.words import capital, fixed, level, names, percent, two_decimals

TITLE = "Principal components"
TERMS = {
    "parallel analysis": "keeps the principal components that explain more than they would in noise",
    "eigenvalue": "a component's variance",
    "loading": "a variable's weight in a component",
    "score": "a row's value on a component",
    "varimax": "a rotation of the kept components that makes each rest on few variables",
}
MOST_ROTATED = 5 * SHOWN_COLUMNS


@dataclass(frozen=True)
class Components:
    fits: Mapping[str, PCA]  # "classical", "robust" or both
    main: str  # the fit to show first: the classical one, unless outliers turn its leading components
    rotated: Mapping[str, pd.DataFrame]  # the varimax loadings of each fit that keeps a component
    agreement: pd.DataFrame | None
    threshold: float
    is_mapped: bool  # whether the outlier map was drawn


def section(data: Inputs, found: Components) -> Section:
    made = Section(TITLE, findings=list(_findings(found)), parts=list(_parts(data, found)), terms=TERMS)
    made.methods = list(_methods(found, made))
    return made


def _findings(found: Components) -> Iterator[str]:
    fit = found.fits[found.main]
    if len(fit.variables) == 1:
        return
    where = " of the robust fit" if found.main == "robust" else ""
    if not fit.parallel:
        sentence = f"Parallel analysis keeps no principal component{where}: none stands out from noise"
    else:
        sentence = f"Parallel analysis keeps {counted(fit.parallel, 'principal component')}{where}"
        if fit.scaled:  # or else the count and the shares come from different matrices
            sentence += f", with {percent(fit.importance.iloc[2, fit.parallel - 1])} of the variance"
    others = {name: other.parallel for name, other in found.fits.items() if other.parallel != fit.parallel}
    yield sentence + "".join(f"; the {name} fit keeps {count}" for name, count in others.items()) + "."


def _parts(data: Inputs, found: Components) -> Iterator[Part]:
    fits = found.fits

    def files(name: str) -> list[str]:
        return [f"{fit}_{name}.csv" for fit in fits]

    about = f"These are components of the {_matrix(found)} matrix of {_fitted_rows(found, 'rows')}."
    if data.grouped:
        about += " The groups are pooled, so their differences count as variance."
    if found.main == "robust" and len(fits) == 2:
        about += " The two fits point different ways, so the robust one is shown first."
    yield Paragraph(about)
    yield Picture(
        "outlier_map",
        "Outlier map of the robust fit",
        "A row far to the right is extreme along the kept components. One high up is unlike any mix of them. The "
        "lines are the map's own guides, which some ordinary rows pass.",
    )
    yield Picture(
        "biplot",
        f"Biplot of the {found.main} fit",
        "Points are the rows' scores. An arrow gives a variable's correlations with the two components.",
        folded=found.is_mapped,
    )
    yield Picture(
        "scree",
        "Scree plot",
        "Parallel analysis keeps the components whose eigenvalues lie above those of noise. The right panel shows "
        "how many reach the threshold.",
        folded=data.grouped,
    )
    yield _importance(found)
    if found.main in found.rotated:
        yield from _varimax(data, found.main, found.rotated[found.main])
    reading = "The eigenvectors, which R calls the rotation. A component's overall sign means nothing."
    rotations = {name: fit.rotation for name, fit in fits.items()}
    yield side_by_side("Loadings", reading, rotations, files("rotation"), fixed, data.names)
    reading = "Read a component from its long bars. Its overall sign means nothing."
    yield Picture("loadings", "Loadings of the first components", reading, folded=True)
    yield _readings(data, fits, files("readings"))
    reading = "Every row has scores, outlier or not. Each axis gives its component's share of the variance."
    yield Picture("scores", "Scores", reading, folded=True)
    rest = [file for name in ("scores", "correlations", "centering", "varimax") for file in files(name)]
    yield Paragraph("Every row's scores, and the rest:", [*rest, "outlier_map.csv"], folded=True)


def _importance(found: Components) -> Table:
    fits = found.fits
    total = max(len(fit.sdev) for fit in fits.values())
    shown = min(total, max(10, *(fit.parallel + 1 for fit in fits.values())), 30)
    columns = [text("Component", [f"PC{i + 1}" for i in range(shown)])]
    for name, fit in fits.items():
        sdev, share, cumulative = fit.importance.to_numpy()[:, :shown]
        eigenvalues = numbers("Eigenvalue", sdev**2, over=capital(name))
        for cell in eigenvalues.cells[: fit.parallel]:
            cell.strong = True
        columns += [
            eigenvalues,
            numbers("Std. dev.", sdev, over=capital(name)),
            numbers("Share", share.round(12), percent, capital(name)),
            numbers("Cumulative", cumulative.round(12), percent, capital(name)),
        ]
    needed = listed(f"{fit.components_for(found.threshold)} ({name})" for name, fit in fits.items())
    reading = (
        "Bold marks the components that parallel analysis keeps. The cumulative share passes "
        f"{level(found.threshold)} at component {needed}."
    )
    if found.agreement is not None:
        columns.append(numbers("Cosine", found.agreement["cosine"].iloc[:shown], fixed))
        reading += " The cosine is 1 where the classical and robust components point the same way."
    files = [f"{fit}_{name}.csv" for name in ("importance", "parallel") for fit in fits]
    return Table(
        "Importance of the components", reading, columns, [*files, "agreement.csv"], folded=True, partial=shown < total
    )


def _varimax(data: Inputs, fit: str, loadings: pd.DataFrame) -> Iterator[Table]:
    """Every kept component, a page's width at a time, with the variables sorted by the component that has them."""
    sizes = loadings.abs()
    homes = pd.DataFrame({"component": sizes.to_numpy().argmax(axis=1), "size": sizes.max(axis=1)})
    homes = homes.sort_values(["component", "size"], ascending=[True, False])
    for start in range(0, min(loadings.shape[1], MOST_ROTATED), SHOWN_COLUMNS):
        components, shown = loadings.columns[start : start + SHOWN_COLUMNS], homes
        if len(homes) > SHOWN_ROWS:  # only these components' own variables, the strongest of each
            own = homes[homes["component"].between(start, start + SHOWN_COLUMNS - 1)]
            shown = own.groupby("component").head(SHOWN_ROWS // len(components))
        span = f", {components[0]} to {components[-1]}" if loadings.shape[1] > SHOWN_COLUMNS else ""
        table = side_by_side(
            f"Varimax loadings of the {fit} fit{span}",
            "The loadings are scaled by the components' standard deviations. Bold marks each variable's largest.",
            {"": loadings.loc[shown.index, components]},
            [f"{fit}_varimax.csv"],
            two_decimals,
            data.names,
        )
        for number, column in enumerate(table.columns[1:], start):
            for cell, home in zip(column.cells, shown["component"], strict=True):
                cell.strong = home == number
        table.partial = len(shown) < len(homes)
        yield table


def _readings(data: Inputs, fits: Mapping[str, PCA], files: list[str]) -> Table:
    count = min(max(2, *(fit.parallel for fit in fits.values())), 6, *(len(fit.sdev) for fit in fits.values()))
    columns = [text("Component", [f"PC{i + 1}" for i in range(count)])]
    for name, fit in fits.items():
        cells = []
        for reading, *sides in fit.readings.head(count).itertuples(index=False):
            shown = [names((data.names.get(variable, variable) for variable in side), 8) for side in sides]
            cells.append(Cell(capital(reading), [f"{sign} {s}" for sign, s in zip("+−", shown, strict=True) if s]))
        columns.append(Column(capital(name), cells, look="text"))
    reading = (
        "Each is read from its large loadings, those of at least half the largest. They make an average or a "
        "difference when they are of similar size."
    )
    return Table("What the components measure", reading, columns, files, folded=True)


def _matrix(found: Components) -> str:
    return "correlation" if found.fits[found.main].scaled else "covariance"


def _fitted_rows(found: Components, noun: str) -> str:
    rows = {"classical": "all {:,} {}", "robust": "the {:,} {} in the robust estimator's support"}
    return " and, for the robust fit, of ".join(rows[name].format(fit.rows, noun) for name, fit in found.fits.items())


def _methods(found: Components, made: Section) -> Iterator[str]:
    if len(found.fits[found.main].variables) == 1:  # it is its own component
        return
    yield f"Principal components were computed from the {_matrix(found)} matrix of {_fitted_rows(found, 'cases')}."
    sentence = f"Their number was chosen by parallel analysis of the correlations {made.cite(HORN_1965)}"
    if any(loadings.shape[1] > 1 for loadings in found.rotated.values()):
        sentence += f", and those kept were rotated by varimax {made.cite(KAISER_1958)}"
    yield f"{sentence}."
    if found.is_mapped:
        yield f"Score and orthogonal distances were shown in an outlier map {made.cite(HUBERT_2005)}."
