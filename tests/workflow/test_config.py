import jsonschema
import pytest
import yaml

from mvflow import InputError
from mvflow.config import analysis_schema, dump_yaml, parse_yaml, resolve, schema
from mvflow.config_paths import folder_name
from mvflow.config_reference import reference
from mvflow.stages.catalog import STAGES, reported_stages
from tests.workflow.commands import ROOT


def analysis(settings, load=lambda text: parse_yaml(text, "config.yaml")):
    return resolve(load(f"analyses: {{a: {{data: a.csv, {settings}}}}}"))["a"]


def every_setting():
    for key, spec in analysis_schema()["properties"].items():
        yield key, spec
        yield from ((f"{key}.{name}", inner) for name, inner in spec.get("properties", {}).items())


def test_the_settings_manual_is_current():
    assert (ROOT / "config" / "README.md").read_text(encoding="utf-8") == reference()


def test_every_setting_has_a_description_and_all_but_the_table_a_default():
    jsonschema.Draft202012Validator.check_schema(schema())
    assert all(spec["description"] for _, spec in every_setting())
    assert [key for key, spec in every_setting() if "default" not in spec] == ["data"]


def test_every_setting_reaches_a_stage():
    resolved = analysis("group: g")
    passed = {key for stage in STAGES.values() for key in [*stage.settings(resolved), *stage.files]}
    wanted = {key.split(".")[-1] for key, spec in every_setting() if "properties" not in spec}
    assert wanted <= passed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("gruop: g", "no setting 'gruop'. Did you mean 'group'?"),
        ("pca: {scal: true}", "'pca' of analysis 'a': There is no setting 'scal'. Did you mean 'scale'?"),
        ("folds: 5", "'folds' belongs under 'discriminant'"),
        ("pca: {seed: 5}", "'seed' belongs under the analysis itself"),
        ("robust: {estimator: rmnv}", "Did you mean 'rmvn'?"),
        ("discriminant: {rules: [logit]}", "no rule 'logit'. Did you mean 'logistic'?"),
        ("discriminant: {priors: equall}", "Did you mean 'equal'?"),
        ("discriminant: {priors: {a: -1}}", "'discriminant.priors.a' of analysis 'a' must be above 0"),
        ("discriminant: {priors: {a:1}}", "'a:1' needs a space after its colon"),
        ("discriminant: {folds: 2.5}", "expected a whole number, not '2.5'"),
        ("discriminant: {schemes: []}", "needs 1 or more entries"),
        ("regions: {alpha: 5}", "must be below 1"),
        ("regions: {alpha: .nan}", "expected a number"),
        ("pca: {scale: maybe}", "expected true or false"),
        ("pca: [scale]", "expected a mapping"),
        ("group: [a, b]", "expected text or null"),
        ("variables: [a, a]", "the same entry twice"),
        ("transforms: {a: ln}", "no choice 'ln'"),
        ("cca: {x: [a]}", "both blocks"),
        ("selection: {directions: stepwise}", "needs 'criterion: wilks'"),
        ("seed: 1, seed: 2", "'seed' is given again on line 1"),
        ("exclude: [a", "config.yaml is not valid YAML"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError) as error:
        analysis(settings)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'analyses' is missing"),
        ("just text", "expected a mapping"),
        ("analyses:", "'analyses' is empty"),
        ("analysis: {}", "Did you mean 'analyses'?"),
        ("analyses: {a: {group: g}}", "'data' is missing from analysis 'a'"),
        ("analyses: {a: {data: null}}", "expected text"),
        ("analyses: {index.html: {data: a.csv}}", "cannot be named"),
    ],
)
def test_a_config_of_the_wrong_shape_is_refused(text, message):
    with pytest.raises(InputError) as error:
        resolve(parse_yaml(text, "config.yaml"))
    assert message in str(error.value)


def test_names_stay_text_and_numbers_become_numbers():
    resolved = analysis(
        "group: no, id: 007, exclude: [1.10, 2020-01-01], missing: -999, regions: {alpha: 1e-4}, pca: no, "
        "discriminant: {priors: {yes: 1, 01: 3}, folds: 5}"
    )
    assert [resolved[key] for key in ("group", "id", "missing")] == ["no", "007", ["-999"]]
    assert resolved["exclude"] == ["1.10", "2020-01-01"]
    assert resolved["regions"]["alpha"] == 1e-4
    assert resolved["pca"]["enabled"] is False
    assert resolved["discriminant"]["priors"] == {"yes": 1, "01": 3}
    for load in (yaml.safe_load, lambda text: parse_yaml(text, "config.yaml")):
        assert resolve(load(dump_yaml({"analyses": {"a": resolved}})))["a"] == resolved


def test_snakemakes_reading_of_yaml_gives_the_same_settings_or_asks_for_quotes():
    settings = "id: 12, missing: [-999], regions: {alpha: 1e-4}, pca: {threshold: 1, scale: no}"
    assert repr(analysis(settings, yaml.safe_load)) == repr(analysis(settings))
    with pytest.raises(InputError, match="Quote it"):
        analysis("discriminant: {positive: yes}", yaml.safe_load)


def test_analyses_can_share_settings_through_an_anchor():
    text = "analyses:\n  a: &a {data: a.csv, seed: 3}\n  b: {<<: *a, data: b.csv}"
    shared = resolve(parse_yaml(text, "config.yaml"))["b"]
    assert (shared["data"], shared["seed"]) == ("b.csv", 3)


def test_a_table_without_groups_gets_the_stages_that_need_none():
    assert {stage.name for stage in reported_stages(analysis(""))} == {"clean", "robust", "regions", "pca"}


def test_every_name_has_a_folder_of_its_own_inside_the_results():
    names = ["..", ".", "../x", "a/b", "a%2Fb", "{x}", "<results>", ".mvflow", "a\nb", "5% up", "温度 'a'.b"]
    folders = [folder_name(name) for name in names]
    assert len(set(folders)) == len(names)
    assert not any(folder.startswith(".") or set(folder) & set("/{}<>\n") for folder in folders)
    assert folders[-2:] == names[-2:]


def test_names_that_would_share_a_folder_are_refused():
    for names in (("Trial", "trial"), ("\u00e9", "e\u0301")):
        with pytest.raises(InputError, match="would share a folder"):
            resolve({"analyses": {name: {"data": "a.csv"} for name in names}})


def test_yaml_that_is_nested_too_deeply_gets_a_plain_message():
    with pytest.raises(InputError, match=r"deep\.yaml is nested too deeply"):
        parse_yaml("[" * 3000 + "]" * 3000, "deep.yaml")
