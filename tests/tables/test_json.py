import json

import pytest

import hans_eval
from hans_eval.tables.cells import MAX_DEPTH

ROW = {"premise": ["The shop is shut.", "It is Sunday."], "hypothesis": "The shop is shut.", "label": "entailment"}


@pytest.mark.parametrize("more", [{}, {"id": "a", "tags": ["x", "y", "z"]}, {"data": [{"page": 1}]}])
def test_one_line_with_lists_is_one_row(tmp_path, more):
    (path := tmp_path / "one.jsonl").write_text(json.dumps(ROW | more) + "\n")
    assert hans_eval.load_set(path)["premise"] == ["The shop is shut. It is Sunday."]


@pytest.mark.parametrize(("name", "note"), [("set.json", {"id": "dev"}), ("set.jsonl", {})])
def test_an_object_of_columns_is_still_a_table(tmp_path, name, note):
    columns = {"premise": ["A b.", "C d."], "hypothesis": ["A.", "E."], "label": ["entailment", "neutral"]}
    (path := tmp_path / name).write_text(json.dumps(columns | note))
    assert hans_eval.load_set(path)["premise"] == ["A b.", "C d."]


def with_premise(path, premise):
    path.write_text(f'{json.dumps(ROW)}\n{{"premise": {premise}, "hypothesis": "h", "label": "neutral"}}\n')
    return path


@pytest.mark.parametrize("depth", [MAX_DEPTH, 900, 100_000])
@pytest.mark.parametrize(("start", "end"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_is_refused_with_its_line(tmp_path, depth, start, end):
    with pytest.raises(hans_eval.HansError, match="line 2: this JSON is nested more than 200 deep"):
        hans_eval.load_set(with_premise(tmp_path / "deep.jsonl", f'{start * depth}"p"{end * depth}'))


def test_nesting_up_to_the_limit_is_read(tmp_path):
    depth = MAX_DEPTH - 1
    assert (
        hans_eval.load_set(with_premise(tmp_path / "deep.jsonl", f'{"[" * depth}"p"{"]" * depth}'))["premise"][1] == "p"
    )


def test_deep_brackets_inside_a_cell_are_text(tmp_path):
    text = f"{'[' * 900}1{']' * 900}"
    (path := tmp_path / "deep.csv").write_text(f"premise,hypothesis,label\n{text},h,e\n{text},i,c\n")
    assert hans_eval.load_set(path)["premise"] == [text, text]
