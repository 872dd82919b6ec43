"""Every public name explains itself in `help()`, and every example there runs as it stands."""

import doctest
import inspect
import pkgutil
import re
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


PUBLIC = [
    name for name in mvflow.__all__ if (name != "SNAKEFILE" and not name.endswith("Error")) or name == "NestedError"
]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_its_parts_explained_and_an_example(name):
    public = getattr(mvflow, name)
    text = public.__doc__
    assert ">>> " in text
    if inspect.isclass(public):
        assert "Attributes\n" in text
        return
    signature = inspect.signature(public)
    described = text.partition("Parameters\n")[2].partition("Examples\n")[0]
    for parameter in signature.parameters.values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert re.search(rf"^(\w+, )*{parameter.name}\b", described, re.M), parameter.name
    assert signature.return_annotation is None or "Returns\n" in text
