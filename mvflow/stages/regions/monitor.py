"""Without groups: the saved model of ordinary rows, and its verdict on new rows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.models.files import save_model
from mvflow.models.model import Model
from mvflow.phrases import counted
from mvflow.report.parts import Paragraph, Table, numbers, text
from mvflow.stages.inputs import Inputs
from mvflow.stages.new_data import NewData, read_new_data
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
    if new := read_new_data(inputs, settings, data.clean, model.variables):
        new.tell(out)
        verdicts = replace(model, transforms={}).classify(new.x)
        out.table("new_data", verdicts)
        _describe(data, new, verdicts, settings["alpha"], out)


def _describe(data: Inputs, new: NewData, verdicts: pd.DataFrame, alpha: float, out: Results) -> None:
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
    incomplete = int(verdicts["incomplete"].sum())
    if incomplete:
        sentences.append(f"{counted(incomplete, 'new row')} could not be checked: {new.why_unclassified(list(new.x))}.")
    if unjudged := len(verdicts) - len(judged) - incomplete:
        sentences.append(f"The training rows are too few to judge {counted(unjudged, 'new row')}.")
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
