"""Without groups: the saved model of ordinary rows, and its verdict on new rows."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError
from mvflow.models.files import save_model
from mvflow.models.model import Model
from mvflow.phrases import counted
from mvflow.report.parts import Paragraph, Table, numbers, text
from mvflow.stages.inputs import Inputs
from mvflow.stages.results import Results
from mvflow.stats.monitoring.monitor import fit_monitor
from mvflow.tables.transforms import transforms_for
from mvflow.words import level, names, percent, two_decimals

MODEL = "models/monitor.json"


def monitor(data: Inputs, inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    transforms = transforms_for(data.rows.x.columns, data.clean.transforms)
    model = Model(None, fit_monitor(data.sample, settings["alpha"]), transforms, data.clean.source)
    save_model(model, out.path(MODEL))
    for remark in model.remarks():
        out.note("info", "Monitoring", remark)
    out.section.parts.append(Paragraph("The model of ordinary rows, for “mvflow predict”:", [MODEL], folded=True))
    if "new_data" in inputs:
        verdicts = _check_new(model, inputs, settings, out)
        out.table("new_data", verdicts)
        _describe(data, verdicts, settings["alpha"], out)


def _check_new(model: Model, inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> pd.DataFrame:
    options = settings["new_reading"] | {"encoding": settings["new_reading"]["encoding"] or settings["encoding"]}

    def for_new_rows(message: str) -> str:
        return re.sub(f"`(?=({'|'.join(options)})[`:])", "`new_reading.", message)

    try:
        return model.classify_file(
            inputs["new_data"],
            say=lambda message: out.note("advice", "New rows", for_new_rows(message)),
            samples=inputs.get("samples"),
            samples_reading=settings["samples_reading"],
            **options,
        )
    except InputError as error:
        raise InputError(f"In 'new_data': {for_new_rows(str(error))}") from None


def _describe(data: Inputs, verdicts: pd.DataFrame, alpha: float, out: Results) -> None:
    judged = verdicts.dropna(subset="outside_all_regions")
    unusual = judged[judged["outside_all_regions"].astype(bool)].sort_values("distance", ascending=False, kind="stable")
    out.summary["new_rows"] = {"rows": len(verdicts), "checked": len(judged), "unusual": len(unusual)}
    reasons = unusual["reason"].map(lambda name: data.names.get(name, name))
    sentences = []
    if len(judged):
        sentences.append(
            f"{len(unusual):,} of {counted(len(judged), 'new row')} ({percent(len(unusual) / len(judged))}) lie "
            f"outside the region of ordinary rows, where about {level(alpha)} would by chance."
        )
    if len(unusual):
        sentences.append(f"The commonest cause is {names(reasons.value_counts().index[:1])}.")
    if unjudged := len(verdicts) - len(judged):
        cause = "gaps" if verdicts["incomplete"].sum() == unjudged else "gaps, or of too few training rows"
        sentences.append(f"{counted(unjudged, 'new row')} could not be checked, because of {cause}.")
    made = out.section
    made.leads = True
    made.findings.append(" ".join(sentences))
    made.methods.append(
        f"New cases were compared with a {level(1 - alpha)} region of ordinary cases, mvflow's own, which was learned "
        "from the cases that the outlier screen kept."
    )
    columns = [
        text(str(verdicts.index.name or "Row"), unusual.index),
        text("Main cause", reasons),
        numbers("Distance", unusual["distance"], two_decimals),
    ]
    reading = "The most distant come first. The cause is the variable that adds most to the distance."
    if len(unusual):
        made.parts.append(Table("Unusual new rows", reading, columns, ["new_data.csv"], folded=len(unusual) > 10))
