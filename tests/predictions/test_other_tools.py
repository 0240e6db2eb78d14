import json

import pytest

import hans_eval
from tests.support.advice import advised
from tests.support.predictions import write

PAIRS = hans_eval.generate(per_subcase=1)
WORDS = ["Yes" if pair.label == "entailment" or row < 3 else "No" for row, pair in enumerate(PAIRS)]  # 27 are right


def score(folder, records, **options):
    return hans_eval.score(write(folder, "\n".join(map(json.dumps, records))), data=PAIRS, **options)


def openai(pair, text, ending="stop"):
    body = {"choices": [{"message": {"content": text}, "finish_reason": ending}]}
    return {"id": "batch_req_1", "custom_id": f"m-{pair.pair_id}", "response": {"status_code": 200, "body": body}}


def responses(pair, text, ending="completed"):
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "No. Yes."}]}
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    body = {"status": ending, "output": [thought, message]}
    return {"custom_id": pair.pair_id, "response": {"status_code": 200, "body": body}}


def completions(pair, text, ending="stop"):
    body = {"choices": [{"text": text, "finish_reason": ending}]}
    return {"custom_id": pair.pair_id, "response": {"status_code": 200, "body": body}}


def anthropic(pair, text, ending="end_turn"):
    blocks = [{"type": "thinking", "thinking": "No. Yes."}, {"type": "text", "text": text}]
    return {
        "custom_id": pair.pair_id,
        "result": {"type": "succeeded", "message": {"content": blocks, "stop_reason": ending}},
    }


@pytest.mark.may_warn("are unparsed", "example of an unparsed", "have no prediction", "unevenly covered")
@pytest.mark.parametrize(
    ("record", "failure", "cut_off"),
    [
        (openai, {"response": None, "error": {"code": "batch_expired"}}, "length"),
        (openai, {"response": {"status_code": 500, "body": {"error": {"message": "No."}}}}, "length"),
        (responses, {"response": {"body": {"status": "failed", "output": []}}}, "incomplete"),
        (completions, {"response": {"body": {"choices": [{"text": "No", "finish_reason": "abort"}]}}}, "length"),
        (anthropic, {"result": {"type": "errored", "error": {"type": "overloaded"}}}, "max_tokens"),
    ],
)
def test_batch_results_and_their_failed_requests(tmp_path, record, failure, cut_off):
    records = [record(pair, f"{word}, clearly.") for pair, word in zip(PAIRS, WORDS)][::-1]
    assert score(tmp_path, records).metrics["accuracy"] == 27 / 30
    records[0] |= failure
    records[1] = record(PAIRS[-2], "The premise entails the hypothesis if", cut_off)
    with pytest.raises(ValueError, match="1 of 30 pairs have no prediction"):
        score(tmp_path, records)
    assert score(tmp_path, records, partial=True).metrics["accuracy"] == 25 / 29


def test_dotted_paths_reach_ids_labels_scores_and_replies(tmp_path):
    records = [
        {
            "in": {"key": row},
            "out": [{"label": word, "p": [0.9 if word == "Yes" else 0.1, 0.5], "text": f"I'd say {word}."}],
        }
        for row, word in enumerate(WORDS)
    ]
    for path in ("out.0.label", "out.-1.p", "out.0.text"):
        report = score(tmp_path, records[::-1], prediction_column=path, id_column="in.key")
        assert (report.metrics["accuracy"], report.to_dict()["read"]["prediction_columns"]) == (27 / 30, [path])
    with pytest.raises(ValueError, match="no column"):
        score(tmp_path, records, prediction_column="out.1.text")


def test_a_log_of_likelihoods_is_joined_by_its_sentences_and_read_by_its_choices(tmp_path):
    def record(position, pair, word):
        likelihoods = {" False": -1.0, " True": -1.5 if word == "Yes" else -9.0, " true": -1.5}
        return {
            "doc_id": position,
            "doc": {"premise": pair.premise, "hypothesis": pair.hypothesis},
            "arguments": {f"gen_args_{i}": {"arg_0": "...", "arg_1": choice} for i, choice in enumerate(likelihoods)},
            "filtered_resps": [[str(value), "False"] for value in likelihoods.values()],
            "acc": 1.0,
        }

    report = score(tmp_path, map(record, range(30), PAIRS[::-1], WORDS[::-1]))
    assert (report.metrics["accuracy"], report.warnings) == (27 / 30, [])


def test_a_log_with_only_positions_needs_the_option(tmp_path):
    records = [{"doc_id": row, "filtered_resps": [word], "exact_match": 1.0} for row, word in enumerate(WORDS)]
    assert advised(score, tmp_path, records).metrics["accuracy"] == 27 / 30


@pytest.mark.may_warn("have no prediction", "unevenly covered")
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_log_of_very_few_documents_keeps_its_ids(tmp_path, count):
    records = [
        {"doc_id": row, "doc": {}, "target": "0", "filtered_resps": [WORDS[row]]} for row in range(30 - count, 30)
    ]
    pairs = score(tmp_path, records, id_column="doc_id", partial=True).to_pandas()
    assert list(pairs["pair_id"]) == [pair.pair_id for pair in PAIRS[-count:]]


@pytest.mark.may_warn("are unparsed", "example of an unparsed")
@pytest.mark.parametrize("name", ["response", "prediction", "gpt"])
def test_a_column_of_free_text(tmp_path, name):
    records = [
        {"pairID": p.pair_id, "premise": p.premise, name: f"Well.\nAnswer: {word}"} for p, word in zip(PAIRS, WORDS)
    ]
    records[-1][name] = "Hard to say."
    report = score(tmp_path, records)
    assert report.metrics["accuracy"] == 26 / 30 and '"Hard to say."' in report.warnings[0]


def test_a_slip_among_labels_is_still_an_error_and_own_words_need_the_option(tmp_path):
    records = [{"prediction": word} for word in WORDS]
    with pytest.raises(ValueError, match='line 30: "Yess"'):
        score(tmp_path, [*records[:-1], {"prediction": "Yess"}])
    letters = ["B" if word == "No" else "A" for word in WORDS]
    with pytest.raises(ValueError, match="not an NLI label"):
        hans_eval.score(letters, data=PAIRS)
    assert hans_eval.score(letters, data=PAIRS, answers="A,B").metrics["accuracy"] == 27 / 30
