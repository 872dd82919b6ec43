from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from mvflow.report.section import Section
from mvflow.stages.clean import run as clean
from mvflow.stages.results import Results, read_record
from mvflow.tables.store import CleanTable, load_clean


@dataclass
class Run:
    folder: Path
    table: CleanTable
    summary: dict
    details: dict
    notes: str
    section: Section

    def csv(self, name):
        return pd.read_csv(self.folder / f"{name}.csv", dtype=str, keep_default_na=False)

    @property
    def roles(self):
        return self.csv("columns").set_index("column")["role"].to_dict()

    @property
    def numeric(self):
        return self.table.numeric


@pytest.fixture
def saved(tmp_path):
    """The path of a file that holds this text, these bytes or this DataFrame."""

    def save(content, name="table.csv"):
        if isinstance(content, Path):
            return content
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def run(tmp_path, saved):
    """Run the clean stage on anything that `saved` takes."""
    runs = count()

    def run(content, samples=None, **settings):
        out = Results("clean", tmp_path / f"clean{next(runs)}")
        sheet = {} if samples is None else {"samples": saved(samples, "samples.csv")}
        clean.run({"data": saved(content), **sheet}, settings, out)
        out.close()
        record = read_record(out.folder)
        notes = "\n".join(note["message"] for note in record["notes"])
        return Run(out.folder, load_clean(out.folder), record["summary"], record["details"], notes, out.section)

    return run


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "Größe": [5.1, 4.9, -4.7, 7.25, 6.4, 6.9, 6.3, 5.8],
            "mass": [3750, 3800, 950, 3450, 12650, 3625, 4675, 3475],
            "ratio": [0.2, 0.25, 1.125, 1.4, 1.5, 0.1, 2.5, 1.9],
            "kind": ["café", "café", "b c", "café", "b c", "b c", "café", "b c"],
        }
    )


@pytest.fixture
def assert_reads_as(run):
    """Check that a file gives exactly the numbers and labels of a frame whose last column is the group."""

    def check(content, expected, **settings):
        result = run(content, group=expected.columns[-1], **settings)
        assert result.numeric.x.columns.tolist() == expected.columns[:-1].tolist()
        assert result.numeric.x.to_numpy().tolist() == expected.iloc[:, :-1].to_numpy().tolist()
        assert result.numeric.groups.tolist() == expected.iloc[:, -1].tolist()
        assert result.summary["rows"]["read"] == len(expected)
        return result

    return check
