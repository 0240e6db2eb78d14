import pytest

import hans_eval
from tests.support.own_pairs import NAMES, own_pairs
from tests.support.predictions import write


def test_a_file_gives_its_labelled_rows_in_the_usual_layout(tmp_path):
    frame = own_pairs().rename(columns={"premise": "sentence1", "hypothesis": "sentence2", "label": "gold_label"})
    path = write(tmp_path, frame.to_csv(index=False), "mine.csv")
    pairs, labelled = hans_eval.load_set(path), frame[frame.gold_label != "-"]
    assert pairs.column_names == ["id", "premise", "hypothesis", "label"] and pairs.features["label"].names == NAMES
    assert [NAMES[label] for label in pairs["label"]] == list(labelled.gold_label)
    assert (list(pairs["id"]), list(pairs["premise"])) == (list(labelled.uid), list(labelled.sentence1))
    said = {"id": pairs["id"], "prediction": list(labelled.gold_label)}
    assert hans_eval.score(said, data=path).headline == 1


def test_bare_ids_need_their_meaning_and_entailment_becomes_0(tmp_path):
    path = write(tmp_path, "premise,hypothesis,label\nA ran.,A moved.,1\nB sat.,B ran.,0\n", "mine.csv")
    with pytest.raises(hans_eval.HansError, match="gold_labels"):
        hans_eval.load_set(path)
    pairs = hans_eval.load_set(path, gold_labels="non-entailment,entailment")
    assert (list(pairs["label"]), pairs.features["label"].names) == ([0, 1], ["entailment", "non-entailment"])


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(hans_eval.HansError, match=r"not a named set or a file.*conjnli"):
        hans_eval.load_set("conj-nli")
