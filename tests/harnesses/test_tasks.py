import json
import math
import sys
from pathlib import Path

import pandas as pd
import pytest

import hans_eval
from hans_eval.harnesses.task_pairs import CELL_KEYS
from tests.support.chat import completion, oracle
from tests.support.environments import call
from tests.support.models import make_tiny_language_model

pytestmark = pytest.mark.slow


def program(name):
    return Path(sys.executable).with_name(name)


@pytest.mark.may_warn("have no prediction", "of its probability")
@pytest.mark.long
def test_lm_eval_gives_the_labels_of_run_and_score_gives_its_figures(cli, official, tmp_path):
    model, tokenizer = make_tiny_language_model()
    # So that the four spellings compete, and the labels vary.
    spellings = [tokenizer(word)["input_ids"][0] for word in (" yes", " Yes", " no", " No")]
    weights = model.lm_head.weight.data
    weights[spellings[2:]] = -weights[spellings[:2]]
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "model")
    arguments = ["--model_args", f"pretrained={tmp_path / 'model'},dtype=float32", "--device", "cpu", "--limit", 60]
    task = ["--tasks", "hans", "--include_path", cli("tasks").out.strip()]
    call(program("lm_eval"), "--model", "hf", *arguments, *task, "--log_samples", "--output_path", tmp_path / "log")

    figures = json.loads(next(tmp_path.glob("log/*/results*.json")).read_text())["results"]["hans"]
    logged = hans_eval.score(next(tmp_path.glob("log/*/samples*.jsonl")), partial=True)
    assert [figures[f"{key},none"] for key in ("acc", *CELL_KEYS)] == [
        logged.metrics[key] for key in ("accuracy", *CELL_KEYS)
    ]
    theirs, ours = logged.to_pandas(), hans_eval.run(tmp_path / "model", sample=60).to_pandas()
    pd.testing.assert_frame_equal(theirs, ours, atol=1e-4)
    assert ours["prediction"].nunique() == 2


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Inspect needs Python 3.11")
def test_inspect_reports_the_scores_of_a_balanced_head(tmp_path):
    from inspect_ai.log import read_eval_log

    def answer(request, row, _):
        text = {0: "Yes.", 10: "Who knows."}.get(row) or ("Yes." if row % 10 >= 5 else "It does not entail it.")
        choice = {"index": 0, "message": {"role": "assistant", "content": text}}
        request.reply({"id": "1", "model": "m", "choices": [completion(text)["choices"][0] | choice]})

    hans_eval.generate(per_subcase=1, output=tmp_path / "pairs.tsv")
    (tmp_path / "prompt.txt").write_text("Premise: {premise}\nSo, {hypothesis} Yes or no?")
    with oracle(answer) as (url, _):
        server = {"MOCK_BASE_URL": url, "MOCK_API_KEY": "none", "XDG_DATA_HOME": str(tmp_path)}
        options = ["--model", "openai-api/mock/m", "-T", "data=pairs.tsv", "--limit", 12, "--display", "none"]
        options += ["-T", "prompt=prompt.txt", "-T", "answers=yes,no"]
        call(program("inspect"), "eval", "hans_eval/hans", *options, cwd=tmp_path, env=server)
    log = read_eval_log(next(tmp_path.glob("logs/*.eval")))
    assert log.status == "success", log.error
    assert all("\nSo, " in sample.input for sample in log.samples)
    found = {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}
    wrong = {"lexical_overlap_non_entailment": 0.5, "subsequence_non_entailment": 0.5}
    assert found == dict.fromkeys(CELL_KEYS, 1.0) | wrong | {"accuracy": 10 / 12, "unparsed": 1 / 12}


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info < (3, 11), reason="Inspect needs Python 3.11")
def test_inspect_gives_no_score_where_many_replies_are_unparsed():
    from inspect_ai.scorer import SampleScore, Score

    from hans_eval.harnesses.inspect_task import hans_metrics

    about = {"label": "entailment", "subcase": "le_passive"}
    scores = [
        SampleScore(score=Score(value=1, answer=answer), sample_metadata=about) for answer in ("entailment", "unparsed")
    ]
    assert math.isnan(hans_metrics(True)(scores)["accuracy"]) and hans_metrics(False)(scores)["accuracy"] == 0.5
