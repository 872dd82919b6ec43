"""How a stage is declared. The Snakefile makes its rules from these, so they import nothing heavy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Settings = Mapping[str, Any]


def always_applies(analysis: Settings) -> str | None:
    return None


@dataclass(frozen=True)
class Stage:
    """One step of an analysis. Its work is `run(inputs, settings, out)` in the `run.py` beside the declaration.

    Attributes
    ----------
    name : str
        That of its package, its target, its results folder and its section of the config.
    purpose : str
        A sentence for `mvflow run --help`.
    outputs : callable
        From an analysis's config to every file that the stage can write in its folder, besides its record. One that
        it does not write is left empty, or gives the cause.
    upstream : tuple of str
        The stages whose results it reads. Those that apply are in `inputs`, as folders.
    reads : tuple of str
        Settings from outside its own section, such as "seed" or "regions.alpha". Each is in `settings` under its
        last word. The stage reruns only when these or its own section change.
    files : tuple of str
        The settings that name files of the user's. Those that are given are in `inputs`.
    obstacle : callable
        From an analysis's config to the reason that the stage does not apply to it, or None.
    on_request : bool
        Whether it runs as a target even though it is not enabled.
    environment : str
        Its conda environment in envs/.
    priority : int
        Higher for the long stages, so that they start first.
    parallel_from_mb : float
        The size of the numeric table from which a job takes several cores.
    """

    name: str
    purpose: str
    outputs: Callable[[Settings], Iterable[str]]
    upstream: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    obstacle: Callable[[Settings], str | None] = always_applies
    on_request: bool = False
    environment: str = "mvflow"
    priority: int = 0
    parallel_from_mb: float = 32

    def is_enabled(self, analysis: Settings) -> bool:
        return analysis.get(self.name, {}).get("enabled", True)

    def why_not(self, analysis: Settings) -> str | None:
        """Why the stage cannot be a target of this analysis, if it cannot."""
        if not self.on_request and not self.is_enabled(analysis):
            return f"'{self.name}.enabled' is false"
        return self.obstacle(analysis)

    def settings(self, analysis: Settings) -> dict[str, Any]:
        settings = dict(analysis.get(self.name, {}))
        for setting in self.reads:
            section, _, key = setting.rpartition(".")
            settings[key] = analysis[section][key] if section else analysis[key]
        return settings

    def depends_on(self, setting: str) -> bool:
        """Whether a change to a setting, named in full, changes the stage's results."""
        is_read = {setting, setting.partition(".")[0]} & {self.name, *self.reads, *self.files}
        return bool(is_read) and setting != f"{self.name}.enabled"


def tables(*names: str) -> list[str]:
    return [f"{name}.csv" for name in names]


def figures(*names: str) -> list[str]:
    return [f"{name}.svg" for name in names]


def models(*names: str) -> list[str]:
    """A saved model is always a JSON file in a folder named `models`."""
    return [f"models/{name}.json" for name in names]


def for_each_fit(*names: str) -> list[str]:
    return [f"{fit}_{name}" for fit in ("classical", "robust") for name in names]
