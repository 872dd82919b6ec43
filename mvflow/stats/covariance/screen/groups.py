"""The screen of each group of a sample. The sample keeps it, so that it is learned once in each fold."""

from mvflow.citations import Citation
from mvflow.stats.core.blocks import one_blas_thread, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.screen.rows import Screen, screen

RAYMAEKERS_2024 = Citation(
    "Raymaekers and Rousseeuw, 2024",
    "Raymaekers, J. and Rousseeuw, P. J. (2024). Transforming variables to central normality. Machine Learning 113, "
    "4953–4975. doi:10.1007/s10994-021-05960-5",
)
CITATIONS = (RAYMAEKERS_2024,)
DESCRIPTION = (
    "mvflow's own outlier screen, which flags a row of a group for a gross value in one variable, or for a large "
    "leave-one-out Mahalanobis distance once each variable is transformed towards central normality"
)


def screen_group(sample: Sample, j: int) -> Screen:
    """The screen of group j, whose rows are in the order of `sample.members[j]`."""

    def learn() -> Screen:
        with one_blas_thread():
            return screen(take_rows(sample.table.x, sample.unless_all(sample.members[j])))

    return sample.learned(("screen", j), learn)


def screen_groups(sample: Sample) -> list[Screen]:
    return sample.for_each_group(lambda j: screen_group(sample, j))


def kept(sample: Sample) -> Sample:
    """The sample without its outliers, which are judged by the measurements alone. No group is left empty."""

    def without_outliers() -> Sample:
        measured = sample.measurements()
        if not len(measured.table.names):
            return sample
        screens = screen_groups(measured)
        return sample.only([rows[~found.flagged] for rows, found in zip(sample.members, screens, strict=True)])

    return sample.learned("kept", without_outliers)
