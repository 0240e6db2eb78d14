"""Every result is the same kind of value."""

import copy
import json
import pickle
import re

import pytest

import hans_eval
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.environments import ROOT

pytestmark = pytest.mark.may_warn("constant guess", "hold the model in place")

PAIRS = hans_eval.generate(per_subcase=2)
RIGHT = [[0.8, 0.2] if pair.label == "entailment" else [0.3, 0.7] for pair in PAIRS]
FOOLED = [[0.6, 0.4] if pair.heuristic == "constituent" else row for pair, row in zip(PAIRS, RIGHT)]
ROWS = [{"premise": f"p{at}", "hypothesis": f"h{at % 2} w{at}", "label": "en"[at % 2]} for at in range(200)]
COPIES = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


@pytest.fixture(scope="module", params=["Report", "Comparison", "Table", "Audit", "Mending", "Probes"])
def result(request, tmp_path_factory):
    if request.param == "Probes":
        request.getfixturevalue("large_pipeline")
        return hans_eval.probe(PLAIN_SENTENCES, model=lambda premise, hypothesis: True, progress=False)
    if request.param == "Mending":
        model = request.getfixturevalue("tiny_bert")
        output = tmp_path_factory.mktemp("mended") / "model"
        return hans_eval.mend(model, keep=ROWS, output=output, source="templates", steps=1, data=PAIRS, progress=False)
    return {
        "Report": lambda: hans_eval.score(FOOLED, data=PAIRS),
        "Comparison": lambda: hans_eval.compare(FOOLED, RIGHT, data=PAIRS),
        "Table": lambda: hans_eval.table({"fooled": FOOLED, "right": RIGHT}, data=PAIRS, baseline="fooled"),
        "Audit": lambda: hans_eval.audit(ROWS, baselines="hypothesis_only", progress=False),
    }[request.param]()


def test_a_copy_is_equal_and_says_the_same(result):
    for make_copy in COPIES:
        twin = make_copy(result)
        assert twin == result and twin is not result and hash(twin) == hash(result)
        assert twin.render("json", details=True) == result.render("json", details=True)
        assert twin.render(details=True) == result.render(details=True)


def test_the_docs_have_a_row_for_every_json_field(result):
    command = {"Report": "score", "Comparison": "compare", "Mending": "mend", "Probes": "probe"}
    name = type(result).__name__
    sections = (ROOT / "docs" / "reference" / "json.md").read_text("utf-8").split("\n## ")[1:]
    section = next(text for text in sections if f"`{command.get(name, name.lower())}`" in text.partition("\n")[0])
    first_cells = " ".join(re.findall(r"(?m)^\| ([^|]*)", sections[0] + section))
    assert set(result.to_dict(details=True)) <= set(re.findall(r"`(\w+)`", first_cells))


def test_no_figure_can_be_set(result):
    figures = {name for name in vars(result) if name[0] != "_"} - {"name", "train_name", "eval_name", "warnings"}
    assert len(figures) > 2
    for name in figures:
        with pytest.raises(AttributeError, match="frozen"):
            setattr(result, name, None)


def test_every_result_has_every_way_out(result, tmp_path):
    assert json.loads(result.render("json")) == result.to_dict()
    for name in ("text", "latex", "csv"):
        assert result.signature.split("|")[0] in result.render(name)
    result.save_html(tmp_path / "page.html")
    assert "<table" in (tmp_path / "page.html").read_text() and "<table" in result._repr_html_()
    assert result.render() in str(result) and type(result).__name__ in repr(result)


@pytest.mark.parametrize("make_copy", [*COPIES, lambda value: value._replace()])
def test_a_tuple_keeps_its_fields(make_copy):
    score = make_copy(hans_eval.audit(ROWS, baselines="hypothesis_only", progress=False).baselines["hypothesis_only"])
    assert (score.accuracy, score.auc, score.balanced_accuracy) == (1, 1, 1)
    failure = make_copy(hans_eval.score(FOOLED, data=PAIRS).failures("cn_adverb")[0])
    assert failure.probabilities == {"entailment": 0.6, "non-entailment": 0.4}


@pytest.mark.may_warn("Filtering stopped")
def test_the_weights_and_the_filter_return_what_audit_writes(tmp_path):
    rows = [row | {"hypothesis": f"h{at % 2 if at % 3 else 2} n{at}"} for at, row in enumerate(ROWS * 2)]
    rows = [row | {"premise": f"p{at}"} for at, row in enumerate([rows[0] | {"label": "-"}, *rows])]
    files = {"row_output": tmp_path / "rows.jsonl", "filter_output": tmp_path / "kept.jsonl"}
    hans_eval.audit(rows, baselines="majority", progress=False, **files)
    weights, kept = (list(map(json.loads, path.read_text().splitlines())) for path in files.values())
    assert sum(row.pop("leaks") for row in weights) == 0
    assert sum(row.pop("kept") for row in weights) == len(kept)
    assert hans_eval.row_weights(rows).to_dict("records") == weights
    assert [rows[at] for at in hans_eval.filter_rows(rows, progress=False)] == kept
    assert 0 < len(kept) < len(weights)
