"""What a user meets first: the names of the package, their help, and its examples."""

import ast
import doctest
import inspect
import sys
import warnings

import pytest

import hans_eval
import hans_scoring
from tests.support.environments import ROOT, call

CLASSES = [
    hans_eval.Report,
    hans_eval.Comparison,
    hans_eval.Table,
    hans_eval.Audit,
    hans_eval.Mending,
    hans_eval.Probes,
    hans_eval.Check,
    hans_eval.Checker,
    hans_eval.Rate,
]
FUNCTIONS = {name: member for name in hans_eval.__all__ if inspect.isfunction(member := getattr(hans_eval, name))}
FUNCTIONS |= {
    method.__qualname__: method
    for kind in CLASSES
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_")
}
FUNCTIONS |= {name: getattr(hans_scoring, name) for name in ("breakdown", "decide", "read_predictions")}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_names_each_argument_and_what_is_returned(name):
    text, signature = inspect.getdoc(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    described = text.partition("Args:")[2].partition("\n\n")[0].replace(",", " ").replace(":", " ").split()
    assert set(signature.parameters) - {"self"} <= set(described)
    assert ("Returns:" in text) is (signature.return_annotation not in (None, "None"))


@pytest.mark.may_warn("constant guess", "hold the model in place")
@pytest.mark.parametrize("name", [*FUNCTIONS, "Checker", "Endpoint", "HansCallback", "DataMapCallback"])
def test_a_docstrings_example_runs(name, tmp_path, monkeypatch, tiny_bert, request):
    monkeypatch.chdir(tmp_path)
    if name == "probe":
        request.getfixturevalue("large_pipeline")
    if name == "load_set":
        request.getfixturevalue("sets_server")
    text = inspect.getdoc(FUNCTIONS.get(name) or getattr(hans_eval, name))
    text = text.replace("cross-encoder/nli-MiniLM2-L6-H768", tiny_bert.as_posix())
    example = doctest.DocTestParser().get_doctest(text, {"hans_eval": hans_eval}, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_help_works_without_the_extras():
    script = """
import pydoc, hans_eval
assert hasattr(hans_eval, "HansCallback") and "row_weights" in pydoc.render_doc(hans_eval)
try:
    hans_eval.HansCallback()
except hans_eval.HansError as error:
    print(error)
"""
    hidden = {"HANS_TEST_HIDDEN": "torch transformers sklearn gradio spacy"}
    assert 'pip install ".[models]"' in call(sys.executable, "-c", script, env=hidden).stdout


def test_the_metric_raises_and_warns_with_the_packages_classes():
    metric = hans_eval.load_metric()
    with pytest.raises(hans_eval.HansError, match="not an NLI label"):
        metric.compute(predictions=["entailmnet"], references=[0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", hans_eval.HansWarning)
        with pytest.raises(hans_eval.HansWarning, match="constant guess"):
            metric.compute(predictions=[0, 0], references=[0, 1])


@pytest.mark.parametrize("name", ["hans_inputs", "hans_decisions", "hans_doubts"])
def test_a_sibling_imports_the_same_names_inside_evaluate(name):
    both = next(node for node in ast.parse((ROOT / f"{name}.py").read_text()).body if isinstance(node, ast.If))
    alone, inside = ([alias.name for node in side for alias in node.names] for side in (both.body, both.orelse))
    assert alone == inside


def test_the_product_imports_no_test_library():
    sources = [*ROOT.glob("hans_*.py"), *ROOT.glob("hans_eval/**/*.py")]
    assert [path.name for path in sources if "unittest" in path.read_text("utf-8")] == []
