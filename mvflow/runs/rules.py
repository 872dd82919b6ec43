"""The inputs, outputs, params and command of one stage's rules."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from snakemake.ioflags import update

from mvflow.errors import InputError
from mvflow.jobs.command import command_for
from mvflow.jobs.job import Job
from mvflow.runs import resources
from mvflow.runs.plan import Plan, stopping_plainly
from mvflow.runs.steps import Step
from mvflow.stages.declaration import Stage
from mvflow.stages.stored import Stored


class Rules:
    """Snakemake calls the methods that take `wildcards`."""

    def __init__(self, plan: Plan, stage: Stage) -> None:
        self.plan = plan
        self.stage = stage
        if stage.name == "index":
            self.steps = {"": plan.index}
            self.pattern = Stored(plan.results, stage.name)
            self.log = "<logs>/mvflow/index"
        else:
            self.steps = {folder: steps[stage.name] for folder, steps in plan.steps.items()}
            self.pattern = Stored(plan.results / "{analysis}", stage.name)
            self.log = f"<logs>/mvflow/{{analysis}}/{stage.name}"

    def variants(self) -> Iterator[tuple[str, tuple[str, ...], str]]:
        """A rule for each list of outputs that analyses ask for: its name, the list, and a pattern of their folders."""
        folders: dict[tuple[str, ...], list[str]] = {}
        for folder, step in self.steps.items():
            if step.outputs:
                folders.setdefault(tuple(step.outputs), []).append(re.escape(folder))
        name = "index" if self.stage.name == "index" else f"run_{self.stage.name}"
        # A stage that no analysis runs keeps its rule, so that options can name it.
        for number, (outputs, patterns) in enumerate(folders.items() or [((), ["(?!)"])], 1):
            yield name if number == 1 else f"{name}_{number}", outputs, "|".join(patterns)

    def output(self, name: str) -> str:
        """Snakemake puts an `update` output back when its job fails, but only a local one."""
        path = str(self.pattern.folder / name)
        return path if self.plan.in_storage else update(path)

    def params(self) -> list[Callable[[Any], str]]:
        """One for each setting, table and version, so that Snakemake's reason for a rerun names what changed."""

        def param(key: str) -> Callable[[Any], str]:
            return lambda wildcards: self._step(wildcards).params[key]

        return [param(key) for key in ("versions", *next(iter(self.steps.values())).tracked)]

    def targets(self, wildcards: Any) -> list[str]:
        """The finished stage of every analysis that it applies to."""
        paths = [str(step.main_file) for step in self.steps.values() if step.outputs]
        with stopping_plainly():
            if not paths:
                cause = self.stage.why_not(next(iter(self.plan.analyses.values())))
                raise InputError(f"No analysis runs '{self.stage.name}': {cause}.")
        return paths

    def inputs(self, wildcards: Any) -> dict[str, Any]:
        step = self._step(wildcards)
        with stopping_plainly():
            stamp = self.plan.stamp(step)
            tables = {key: path for key, source in step.tables.items() if (path := source.as_input())}
        # Snakemake hashes each input again for each output, so one file stands for an earlier stage, unless the others
        # must be fetched from storage.
        earlier = step.upstream.values()
        others = [other.folder / name for other in earlier for name in other.outputs] if self.plan.in_storage else []
        return tables | {"upstream": [other.main_file for other in earlier], "others": others, "stamp": stamp}

    def threads(self, wildcards: Any, input: Any) -> int:
        return resources.threads(self.plan.workflow, self.stage, resources.shape_of(input))

    def command(self, wildcards: Any, input: Any, output: Any, threads: int) -> list[str]:
        """Snakemake does not track a param that takes `input`. With storage, it gives the paths of local copies."""
        step = self._step(wildcards)
        folders = {name: os.path.dirname(path) for name, path in zip(step.upstream, input.upstream, strict=True)}
        tables = {key: str(input.get(key, source.path)) for key, source in step.tables.items()}
        job = Job(
            analysis=step.analysis,
            stage=step.stage,
            root=str(Path(output.marker).parents[1]),
            inputs=folders | tables,
            settings=step.settings,
            outputs=step.outputs,
            planned=sorted(self.plan.in_graph[step.root]),
            switched_off=step.switched_off,
            configs=self.plan.config_files,
            state=str(self.plan.state),
            bars=self.plan.caller.get("bars"),
        )
        server = self.plan.start_server() if threads == 1 else ""
        return command_for(job, server, is_deployed=bool(self.plan.workflow.deployment_settings.deployment_method))

    def _step(self, wildcards: Any) -> Step:
        return self.steps[wildcards.get("analysis", "")]
