from itertools import permutations

import datasets
import pandas as pd
import pytest

from hans_eval.data.nli import read_nli
from hans_eval.data.set_options import SetOptions
from hans_scoring import LABELS
from tests.support.predictions import write


def read(source, **options):
    data = read_nli(source, SetOptions(**options), own_classes=True)
    return list(zip(data.premises, data.hypotheses, (LABELS[label] for label in data.labels))), data


@pytest.mark.parametrize(
    "header",
    [
        "sentence1,sentence2,gold_label",
        "premise,hypothesis,label",
        "context,hypothesis,label",
        "sentence_A,sentence_B,entailment_judgment",
    ],
)
def test_usual_columns_are_found(tmp_path, header):
    assert read(write(tmp_path, f"{header}\na,b,NEUTRAL\n"))[0] == [("a", "b", "neutral")]


def test_options_name_other_columns(tmp_path):
    path = write(tmp_path, "x,y,z\na,b,e\n")
    with pytest.raises(ValueError, match="premise_column="):
        read(path)
    assert read(path, premise_column="x", hypothesis_column="y", label_column="z")[0] == [("a", "b", "entailment")]


def test_unlabelled_rows_are_dropped_and_counted(tmp_path):
    rows, data = read(write(tmp_path, "premise,hypothesis,label\na,b,-\nc,d,-1\ne,f,2\n"), gold_labels="e,n,c")
    assert (rows, data.dropped) == ([("e", "f", "contradiction")], 2)


def test_a_tsv_is_not_quoted(tmp_path):
    rows, _ = read(write(tmp_path, 'premise\thypothesis\tlabel\n"Hi\tn/a\te\nb"\tNone\tc\n"Yes"\tx\tn\n'))
    assert [row[:2] for row in rows] == [('"Hi', "n/a"), ('b"', "None"), ('"Yes"', "x")]


def test_a_csv_is_quoted(tmp_path):
    rows, _ = read(write(tmp_path, 'premise,hypothesis,label\n"a, b;\nc","say ""hi""; ok",e\n'))
    assert rows == [("a, b;\nc", 'say "hi"; ok', "entailment")]


def test_ragged_rows_are_read_and_reported(tmp_path):
    rows, data = read(write(tmp_path, "label\tpremise\thypothesis\tnote\ne\ta\tb\nc\ta\tb\tx\ty\nn\ta\n"))
    assert (len(rows), data.dropped) == (2, 1)
    assert [note[-8:-2] for note in data.notes] == ["line 4", "line 3", "line 2"]


def test_an_unknown_label_names_its_line(tmp_path):
    with pytest.raises(ValueError, match='line 3: "banana"'):
        read(write(tmp_path, "premise,hypothesis,label\na,b,e\na,b,banana\n"))


def test_no_choice_contradicts_a_label_that_is_known(tmp_path):
    with pytest.raises(ValueError, match="is not an NLI label") as raised:
        read_nli(write(tmp_path, "premise,hypothesis,label\na,b,unsupported\nc,d,good\n"), SetOptions())
    assert [choice.options for choice in raised.value.message.choices] == [{"gold_labels": "good,unsupported"}]


def test_class_names_give_the_meaning_of_ids(tmp_path):
    columns = {"premise": ["a", "c"], "hypothesis": ["b", "d"], "label": [1, -1]}
    data_set = datasets.Dataset.from_dict(columns).cast_column(
        "label", datasets.ClassLabel(names=["not_entailment", "entailment"])
    )
    data_set.to_parquet(tmp_path / "set.parquet")
    assert read(data_set)[0] == read(tmp_path / "set.parquet")[0] == [("a", "b", "entailment")]


def test_a_frame_with_missing_labels():
    rows, data = read(pd.DataFrame({"premise": ["a", "c"], "hypothesis": ["b", "d"], "label": ["e", None]}))
    assert (rows, data.dropped) == ([("a", "b", "entailment")], 1)


def test_real_layouts(real_data):
    folder = real_data / "nli"
    released, data = read(folder / "snli_1.0_dev.jsonl.gz")
    assert (len(released), data.dropped) == (9842, 158)
    as_tsv, _ = read(folder / "snli_1.0_dev_first500.txt")
    assert as_tsv == released[: len(as_tsv)]
    for name in ("glue_dev_matched_sample.tsv", "glue_train_sample.tsv"):
        assert len(read(folder / name)[0]) == len((folder / name).read_text().splitlines()) - 1
    with pytest.raises(ValueError, match="has no labels"):
        read(folder / "glue_test_matched_sample.tsv")


@pytest.mark.parametrize("title", ["Reviewer OK?", "Does the reply follow from the article, in your view?"])
def test_a_header_may_ask_a_question(tmp_path, title):
    rows = "".join(f"Page {row} is here.,Reply {row} is here.,{'yes' if row % 2 else 'no'}\n" for row in range(8))
    path = write(tmp_path, f'Source,Bot,"{title}"\n{rows}')
    assert len(read(path, premise_column="1", hypothesis_column="2", label_column="3", gold_labels="yes,no")[0]) == 8


@pytest.mark.parametrize("label", ["entailment", "neutral"])
def test_a_first_row_with_a_label_is_a_pair_though_its_group_is_rare(tmp_path, label):
    labels = ["entailment", "contradiction"]
    rows = "".join(f"a {row},b {row},{labels[row % 2]},{'xy'[row % 2]}\n" for row in range(8))
    path = write(tmp_path, f"Who is it?,Is it you?,{label},rare\n{rows}")
    assert len(read(path, premise_column="1", hypothesis_column="2", label_column="3")[0]) == 9


@pytest.mark.parametrize("order", permutations(["entailment", "neutral", "contradiction"]))
def test_the_choice_whose_condition_holds_gives_all_three_ids_their_meanings(tmp_path, order):
    path = write(tmp_path, "premise,hypothesis,label\na,b,0\nc,d,1\ne,f,2\n")
    with pytest.raises(ValueError) as refusal:
        read_nli(path, SetOptions())
    true = f'"{order.index("entailment")}" means entailment and "{order.index("neutral")}" neutral'
    (choice,) = (choice for choice in refusal.value.message.choices if choice.condition == true)
    assert tuple(label for *_, label in read(path, **choice.options)[0]) == order
