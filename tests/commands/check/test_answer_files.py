import gzip
import json

import pandas as pd
import pytest

import hans_eval
from hans_eval.commands.check import check_loop, tally
from hans_eval.tables import file_parts
from tests.support.advice import refusal

PASSAGES = ["Returns are free.", "We ship on weekdays."]
OBJECTS = [{"page_content": text, "metadata": {"source": "faq.md", "page": 9}, "type": "Document"} for text in PASSAGES]
QUESTION, IDEAL = "Are returns free?", "Returns cost $9."
ANSWERS = ["We ship on weekdays.", "Returns cost $9.", None]


def copied(premise, hypothesis):
    return float(hypothesis in premise)


def check(data, *more, model=copied, **options):
    return hans_eval.check(model, data, *more, **{"progress": False, **options})


LAYOUTS = {
    "ragas": lambda answer: {
        "user_input": QUESTION,
        "retrieved_contexts": PASSAGES,
        "response": answer,
        "reference": IDEAL,
    },
    "deepeval": lambda answer: {
        "input": QUESTION,
        "actual_output": answer,
        "expected_output": IDEAL,
        "retrieval_context": PASSAGES,
        "context": [IDEAL],
    },
    "deepeval's bars": lambda answer: {
        "input": QUESTION,
        "actual_output": answer,
        "retrieval_context": "|".join(PASSAGES),
        "context": IDEAL,
    },
    "Azure": lambda answer: {
        "inputs.query": QUESTION,
        "inputs.context": " ".join(PASSAGES),
        "inputs.response": answer,
        "inputs.ground_truth": IDEAL,
    },
    "Phoenix": lambda answer: {
        "context.span_id": "a",
        "input": QUESTION,
        "output": answer,
        "reference": "\n\n".join(PASSAGES),
    },
    "LangSmith's runs": lambda answer: {
        "run_type": "chain",
        "inputs": {"query": QUESTION},
        "outputs": answer and {"result": answer, "source_documents": OBJECTS},
    },
    "LangSmith's experiment": lambda answer: {
        "inputs.question": QUESTION,
        "outputs.answer": answer,
        "outputs.documents": OBJECTS,
        "reference.answer": IDEAL,
    },
    "Langfuse": lambda answer: {
        "input": [{"role": "user", "content": QUESTION}],
        "output": answer and {"role": "assistant", "content": answer},
        "metadata": {"context": PASSAGES},
    },
    "turns": lambda answer: {
        "contexts": [{"document_id": "d", "text": text} for text in PASSAGES],
        "input": [{"speaker": "user", "text": QUESTION}],
        "predictions": answer and [{"text": answer}],
    },
}
SAVERS = {
    "a.jsonl": lambda rows, path: path.write_text("\n".join(map(json.dumps, rows))),
    "b.json": lambda rows, path: path.write_text(json.dumps({"testCases": rows, "metricsScores": [{"score": 1}]})),
    "c.csv": lambda rows, path: pd.DataFrame(rows).to_csv(path, index=False),
    "flat.csv": lambda rows, path: pd.json_normalize(rows).to_csv(path),
    "d.parquet": lambda rows, path: pd.DataFrame(rows).to_parquet(path),
    "e.xlsx": lambda rows, path: pd.DataFrame(rows).to_excel(path, index=False),
}


@pytest.mark.parametrize("saved_as", SAVERS)
@pytest.mark.parametrize("tool", LAYOUTS)
def test_a_tools_file_is_read_however_it_was_saved(tmp_path, tool, saved_as):
    SAVERS[saved_as](list(map(LAYOUTS[tool], ANSWERS)), tmp_path / saved_as)
    result = check(tmp_path / saved_as)
    assert [row["verdict"] for row in result.rows] == ["supported", "unsupported", "no answer"]
    assert result.rows[0]["evidence"] == ANSWERS[0] and "question" in result.to_dict()["read"]["data"]["columns"]


@pytest.mark.parametrize(
    ("row", "offered"),
    [
        ({"context": IDEAL, "answer": IDEAL, "prediction": IDEAL}, ["answer", "prediction"]),
        ({"context": IDEAL, "retrieved_contexts": PASSAGES, "response": IDEAL}, ["context", "retrieved_contexts"]),
        ({"input": QUESTION, "output": IDEAL, "reference": IDEAL * 9}, []),
        ({"context": IDEAL, "user_prompt": QUESTION * 9, "gold_answer": IDEAL, "bot": IDEAL}, ["bot"]),
        ({"actual_output": IDEAL, "context": IDEAL, "retrieval_context": None}, []),
    ],
)
def test_a_doubt_about_the_columns_is_refused_and_no_question_or_reference_is_advised(row, offered):
    assert [value for choice in refusal(check, [row, row]).choices for value in choice.options.values()] == offered


def test_a_labelled_set_with_two_contexts_is_refused_too():
    rows = [{"context": IDEAL, "retrieval_context": PASSAGES, "answer": IDEAL, "supported": True}] * 2
    assert refusal(hans_eval.run, copied, data=rows).options == ["premise_column"]


def test_no_fact_of_a_record_is_lost():
    orders = [{"order": "A17", "total": 84}, {"text": "It is late.", "stars": 2, "doc_id": 5}]
    answers = ["It is 84.", "It has 2 stars.", "It is 5."]
    for document in (orders, json.dumps(orders)):
        rows = check([document] * 3, answers, model=lambda premise, hypothesis: 1.0).rows
        assert [row["verdict"] for row in rows] == ["supported", "supported", "unsupported"]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(file_parts, "PART_SIZE", 500)
    monkeypatch.setattr(check_loop, "_WINDOW", 70)
    monkeypatch.setattr(tally, "WORST_KEPT", 10)


MANY = [
    {"id": f"-{at}", "document": f'Ship {at % 7} sailed.\nIt is "red", é.', "answer": f"Ship {at % 3} sailed."}
    for at in range(300)
]
STREAMED = {
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress("\r\n".join(map(json.dumps, MANY)).encode())),
    "b.csv": lambda path: pd.DataFrame(MANY).to_csv(path, sep=";", encoding="utf-16", lineterminator="\r\n"),
    "c.parquet": lambda path: pd.DataFrame(MANY).set_index("id").to_parquet(path),
}


@pytest.mark.parametrize(("name", "ending"), [*zip(STREAMED, ("jsonl", "csv", "json")), ("b.csv", "tsv")])
def test_a_file_in_parts_gives_the_same_rows_and_they_are_read_back(tmp_path, small_parts, monkeypatch, name, ending):
    STREAMED[name](tmp_path / name)
    whole = check(MANY)
    monkeypatch.setattr("hans_eval.data.nli.read_table", None)
    result = check(tmp_path / name, output=tmp_path / f"out.{ending}")
    assert (result.rows, result.signature) == (whole.rows, whole.signature)
    assert result.render().partition("The checker's")[2] == whole.render().partition("The checker's")[2]


def test_rows_are_never_read_from_a_file_that_has_changed(tmp_path, small_parts):
    first = check(MANY, output=tmp_path / "out.jsonl")
    check(MANY[1:], output=tmp_path / "out.jsonl")
    assert "has changed" in refusal(lambda: first.rows)


@pytest.mark.parametrize("line", [b'{"document": "It', b"null", b'{"document": "\xff"}', b'{"answer": {"a": [1]}}'])
def test_a_fault_in_the_last_line_is_named_before_any_work(tmp_path, small_parts, line):
    (path := tmp_path / "log.jsonl").write_bytes("".join(json.dumps(row) + "\n" for row in MANY).encode() + line)
    assert "line 301" in refusal(check, path, model=lambda premise, hypothesis: pytest.fail("It was asked."))


def test_a_stop_in_a_later_window_loses_nothing_and_leaves_no_output(tmp_path, small_parts):
    (path := tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in MANY))
    seen = []

    def stop(done, total):
        seen.append(done)
        if done > 150:
            raise ConnectionResetError(104, "The model is gone")

    with pytest.raises(ConnectionResetError) as error:
        check(path, output=tmp_path / "out.jsonl", progress=stop)
    assert error.value.filename is None and {file.name for file in tmp_path.iterdir()} == {
        "log.jsonl",
        "out.jsonl.partial",
    }
    stopped_at, seen[:] = seen[-1], []
    result = check(path, output=tmp_path / "out.jsonl", progress=lambda done, total: seen.append(done))
    assert (seen[0], seen[-1], result.rows) == (stopped_at, 300, check(MANY).rows)


def test_a_log_may_grow_but_not_change_while_it_is_checked(tmp_path, small_parts):
    lines = "".join(json.dumps(row) + "\n" for row in MANY)
    path = tmp_path / "log.jsonl"

    def check_while_it_becomes(text):
        path.write_text(lines)
        return check(path, progress=lambda done, total: done or path.write_text(text))

    assert check_while_it_becomes(lines * 2).n == 300
    assert "changed while" in refusal(check_while_it_becomes, lines.replace("Ship 2", "Ship 3"))
