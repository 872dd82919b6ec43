"""The manual's commands and code run as written, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.workflow.commands import ROOT, mvflow

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# The commands of these two need a cluster, conda or R, and tests/workflow and tests/parity run them.
TESTED_ELSEWHERE = ["workflow.md", "parity.md"]
RUNNABLE = [
    str(page.relative_to(ROOT))
    for page in PAGES
    if page.name not in TESTED_ELSEWHERE and re.search(r"^```python|^mvflow ", page.read_text(encoding="utf-8"), re.M)
]


@pytest.mark.parametrize("page", RUNNABLE)
def test_commands_and_code_run(page, tmp_path, monkeypatch):
    for place in (tmp_path, tmp_path / "examples" / "data"):
        shutil.copytree(ROOT / "examples" / "data", place, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    text, names, ran = (ROOT / page).read_text(encoding="utf-8"), {"__name__": __name__}, 0
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        language, code = block.groups()
        if language == "python":
            exec(code, names)
            ran += 1
        elif language == "yaml":
            (tmp_path / re.findall(r"saved as `(.+?)`", text[: block.start()])[-1]).write_text(code)
        for command in re.findall(r"^mvflow (.*)", code, re.M) if language == "sh" else ():
            mvflow(*shlex.split(command, comments=True), cwd=tmp_path)
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
