"""Every setting that a message offers is copied from it and tried."""

import re

import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.config import parse_yaml


def offered(message):
    """Each setting that a message spells out, and the columns that it advises to exclude."""
    settings = [parse_yaml(setting, "advice") for setting in re.findall(r"`(\w+: [^`]+)`", message)]
    for columns in re.findall(r"Leaving out (.*?) with `exclude`", message):
        settings.append({"exclude": re.findall("'(.*?)'", columns)})
    return settings


def outcome(run, content, **settings):
    """The rows that a run uses, or 0 if it stops, and what it says."""
    try:
        result = run(content, **settings)
    except InputError as error:
        return 0, str(error)
    return result.summary["rows"]["used"], result.notes


@pytest.mark.parametrize("seed", range(30))
def test_advice_on_gaps_brings_rows_back(run, seed):
    random = np.random.default_rng(seed)
    count = random.choice([1, 2, 3, 8, 24])
    rates = random.choice([0, 0.15, 0.3, 0.7], count, p=[0.2, 0.5, 0.2, 0.1])
    rates[0] = 0.3
    frame = pd.DataFrame(random.normal(size=(60, count))).add_prefix("no, ").mask(random.random((60, count)) < rates)
    frame["g"] = ["a", "b"] * 30
    used, message = outcome(run, frame, group="g")
    assert {"gaps": "impute"} in offered(message)
    for setting in offered(message):
        assert outcome(run, frame, group="g", **setting)[0] > used, setting


def test_the_only_variable_and_the_block_are_never_to_be_excluded(run, table):
    table.loc[:2, "mass"] = None
    assert offered(run(table, group="kind", variables=["mass"]).notes) == [{"gaps": "impute"}]
    assert offered(run(table.assign(site=[*"aabbc", "", "", ""]), block="site", exclude=["mass"]).notes) == []


def test_the_categories_offered_can_be_used(run):
    random = np.random.default_rng(1)
    g = np.arange(300) % 2
    noisy = [np.where(random.random(300) < 0.2 + 0.6 * g, "u", "v") for _ in range(5)]
    frame = pd.DataFrame(dict(zip(["first", "no", "a, b", "rare", "mixed"], noisy, strict=True)))
    frame.loc[100:, "rare"], frame.loc[0, "mixed"] = None, "U"
    frame = frame.assign(x=random.normal(size=300), g=g)
    [setting] = offered(run(frame, group="g", categories=["first"]).section.findings[-1])
    result = run(frame, group="g", **setting)
    assert result.table.categories == ["first", "no", "a, b"]
    assert not offered(result.section.findings[-1])


@pytest.mark.parametrize("code", [-200, -99.9, 8888, 500])
def test_one_far_value_across_columns_stops_until_missing_settles_it(run, code):
    frame = pd.DataFrame(
        np.random.default_rng(1).normal([10, 55, 30], [2, 8, 5], (40, 3)).round(1), columns=list("abc")
    )
    frame.iloc[[3, 11, 18, 30]] = code
    used, message = outcome(run, frame)
    assert not used and f"In 'a', 'b' and 'c', {code} is far" in message
    assert [outcome(run, frame, **setting)[0] for setting in offered(message)] == [36, 40]


@pytest.mark.parametrize("draw", [lambda r: r.lognormal(size=(30, 3000)).round(1), lambda r: r.poisson(0.4, (40, 500))])
def test_extremes_that_agree_by_chance_are_no_code(run, draw):
    x = draw(np.random.default_rng(1))
    assert run(pd.DataFrame(x).add_prefix("v")).summary["rows"]["used"] == len(x)


def test_log_ratios_are_advised_only_where_they_exist(run):
    frame = pd.DataFrame(np.random.default_rng(1).dirichlet([5, 4, 3], 30).round(3), columns=list("abc"))
    assert re.search("'a', 'b' and 'c' sum to 1.*`clr`", run(frame).notes)
    assert not run(frame, transforms=dict.fromkeys("abc", "clr")).notes
    frame.iloc[0] = 0, 0.5, 0.5
    assert "zeros rule out log-ratios" in run(frame).notes


def test_a_first_row_that_counts_could_be_a_case(run):
    content = "1,2,3\n4.5,6,2\n2,2.5,7\n5,1,1\n3,8,4\n"
    used, message = outcome(run, content)
    settings = [{"header": int(setting["header"])} for setting in offered(message)]
    assert [used, *(outcome(run, content, **setting)[0] for setting in settings)] == [0, 4, 5]
