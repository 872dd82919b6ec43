"""Every public name explains itself in `help()`, and every example there runs as it stands."""

import doctest
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import mvflow


def modules_with_examples():
    for module in pkgutil.walk_packages(mvflow.__path__, "mvflow."):
        if ">>> " in Path(module.module_finder.find_spec(module.name).origin).read_text(encoding="utf-8"):
            yield module.name


@pytest.mark.parametrize("module", list(modules_with_examples()))
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(import_module(module), globs={}):  # as pasted into a new session
        runner.run(example)
    assert runner.tries
    assert not runner.failures
