"""What each release offered and wrote. The files in released/ are their own output, and never change."""

import inspect
import json
import shutil
from functools import reduce

import pytest

import hans_eval
import hans_scoring
from hans_eval.cli import main
from hans_eval.hub.exporting import MANIFEST
from tests.support.environments import ROOT

RELEASED = ROOT / "tests" / "released" / "0.1.0"
INTERFACES = {
    path.parent.name: json.loads(path.read_text()) for path in sorted(RELEASED.parent.glob("*/interface.json"))
}
PAIRS = hans_eval.generate(per_subcase=2)


class Lengths:
    """The model of the frozen runs. As an object, its identity does not depend on Python's byte code."""

    def __init__(self, stop_after=None):
        self.stop_after, self.done = stop_after, 0

    def __call__(self, premises, hypotheses):
        if self.done == self.stop_after:
            raise KeyboardInterrupt
        self.done += len(premises)
        return [[len(p) % 5, len(h) % 4 + 0.25, 1.5] for p, h in zip(premises, hypotheses)]


def released(part):
    """Each entry of that part of any release's interface."""
    entries = [(release, name, own) for release, whole in INTERFACES.items() for name, own in whole[part].items()]
    return [pytest.param(name, own, id=f"{release}-{name}") for release, name, own in entries]


def assert_takes_the_same_calls(function, released):
    parameters = inspect.signature(function).parameters.values()
    now = [f"{p.kind.name} {p.name}" + ("" if p.default is p.empty else f"={p.default!r}") for p in parameters]
    positional = [parameter for parameter in released if "POSITIONAL" in parameter]
    assert now[: len(positional)] == positional and set(released) <= set(now)
    assert all("=" in parameter for parameter in set(now) - set(released))


def assert_contains(new, old):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_contains(new[key], value)
    elif isinstance(old, list):
        for items in zip(new, old, strict=True):
            assert_contains(*items)
    else:
        assert new == old


@pytest.mark.parametrize(("name", "parameters"), released("calls"))
def test_every_name_is_there_with_its_parameters(name, parameters):
    module, *path = name.split(".")
    found = reduce(getattr, path, {"hans_eval": hans_eval, "hans_scoring": hans_scoring}[module])
    if parameters is not None:
        assert_takes_the_same_calls(found, parameters)


@pytest.mark.parametrize(("method", "parameters"), released("metric"))
def test_the_metrics_methods_keep_their_parameters(method, parameters):
    assert_takes_the_same_calls(getattr(type(hans_eval.load_metric()), method), parameters)


@pytest.mark.may_warn("The label ids of")
@pytest.mark.parametrize(("kind", "attributes"), released("attributes"))
def test_results_keep_their_attributes(kind, attributes):
    rows = [{"premise": f"p{i}", "hypothesis": f"h{i % 2}", "label": i % 2} for i in range(100)]
    run = RELEASED / "run.csv"
    result = {
        "Report": lambda: hans_eval.score(run),
        "Comparison": lambda: hans_eval.compare(run, run),
        "Table": lambda: hans_eval.table(run),
        "Audit": lambda: hans_eval.audit(rows, baselines="majority"),
    }[kind]()
    assert set(attributes) <= set(dir(result))
    assert isinstance(result.signature, str) and isinstance(result.warnings, list)


@pytest.mark.parametrize(("command", "flags"), released("flags"))
def test_commands_keep_their_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(flags) <= set(capsys.readouterr().out.split())


@pytest.mark.may_warn("constant guess")
def test_the_app_keeps_its_routes():
    from hans_eval.web.page import build_page

    routes = build_page().get_api_info()["named_endpoints"]
    for name, route in (entry for interface in INTERFACES.values() for entry in interface["routes"].items()):
        parameters, count = routes[name]["parameters"], len(route["parameters"])
        assert [parameter["parameter_name"] for parameter in parameters[:count]] == route["parameters"]
        assert all(parameter["parameter_has_default"] for parameter in parameters[count:])
        assert len(routes[name]["returns"]) == route["returns"]


def test_a_saved_run_gives_every_figure_of_its_saved_report(monkeypatch):
    monkeypatch.chdir(RELEASED)
    old, new = json.loads((RELEASED / "report.json").read_text()), hans_eval.score("run.csv").to_dict(details=True)
    assert new.pop("signature") == old.pop("signature").replace("0.1.0", hans_eval.__version__)
    # The wording of findings may improve. Their figures may not move.
    for finding in old["heuristics"].values():
        del finding["sentence"]
    assert_contains(new, old)


@pytest.mark.may_warn("read as logits")
def test_a_sampled_run_keeps_its_rule_and_its_model():
    saved = hans_eval.score(RELEASED / "run_sampled.csv")
    fresh = hans_eval.run(Lengths(), data=PAIRS, sample=30, seed=3, threshold=0.4)
    assert (saved.metrics, saved.signature, saved.partial) == (fresh.metrics, fresh.signature, False)


@pytest.mark.may_warn("read as logits")
def test_an_unfinished_run_goes_on(tmp_path):
    shutil.copy(RELEASED / "unfinished.csv.partial", tmp_path)
    model = Lengths()
    report = hans_eval.run(model, data=PAIRS, label_order="e,n,c", output=tmp_path / "unfinished.csv")
    assert model.done == 20 + 30  # what was missing, and the check of what was saved
    assert report.metrics == hans_eval.score(RELEASED / "run.csv").metrics


def test_a_new_export_replaces_the_files_of_an_old_one(tmp_path):
    folder = tmp_path / "hans_accuracy"
    for name in [*json.loads((RELEASED / "export_list.json").read_text())["files"], "mine.txt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("old")
    shutil.copy(RELEASED / "export_list.json", folder / MANIFEST)
    with pytest.raises(hans_eval.HansError, match="overwrite=True"):  # it has no proof that nothing was edited
        hans_eval.export(tmp_path, data="generated")
    hans_eval.export(tmp_path, data="generated", overwrite=True)
    assert [path.name for path in folder.rglob("*") if path.is_file() and path.read_bytes() == b"old"] == ["mine.txt"]
