import json

import datasets
import numpy as np
import pandas as pd
import pytest

import hans_eval
from hans_eval.data.sampling import sampler
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data
from hans_eval.measures.intervals import overall_interval
from hans_eval.models.running.pair_selection import PairSelection
from tests.support.advice import advised
from tests.support.own_pairs import NAMES, counted, own_pairs, predicted, says
from tests.support.predictions import write

FRAME = own_pairs()
SAID = predicted(FRAME)
EXPECTED = counted(FRAME, SAID, "genre")
LABELLED = FRAME["label"] != "-"


def score(predictions, data=FRAME, **options):
    return hans_eval.score(predictions, data=data, **{"group_column": "genre"} | options)


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.jsonl", "pairs.parquet", "hub"])
def test_every_kind_of_source_gives_a_plain_count(cli, tmp_path, name):
    path = tmp_path / name
    writers = {
        ".csv": FRAME.to_csv,
        ".jsonl": lambda to: FRAME.to_json(to, lines=True, orient="records"),
        ".parquet": FRAME.to_parquet,
    }
    if name == "hub":
        path.mkdir()
        FRAME.to_parquet(path / "validation.parquet")
        FRAME[:9].to_parquet(path / "train.parquet")
    else:
        writers[path.suffix](path)
    result = cli(
        "score", write(tmp_path, "\n".join(SAID)), "--data", path, "--group-column", "genre", "--format", "json"
    ).json()
    assert (result["metrics"], result["warnings"], result["data"]) == (pytest.approx(EXPECTED), [], "custom")
    assert result["read"]["data"]["dropped"] == (~LABELLED).sum() > 0


def test_a_split_can_be_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    FRAME[:9].to_parquet("mine/train.parquet")
    FRAME[:5].to_parquet("mine/test.parquet")
    assert len(open_data("mine:train").origin.ids) == len(open_data("mine:default:train").origin.ids) == 9
    with pytest.raises(ValueError, match="no split validation, only train, test"):
        open_data("mine")
    with pytest.raises(ValueError, match=r"does not exist. Expected official"):
        open_data("offical")


def test_class_names_name_the_groups():
    data = datasets.Dataset.from_pandas(FRAME).class_encode_column("genre")
    assert score(SAID, data).metrics == pytest.approx(EXPECTED)


@pytest.mark.parametrize("only_labelled", [False, True])
@pytest.mark.parametrize("ids", [None, "uid", "index", "fresh index", "same file"])
def test_predictions_may_cover_the_unlabelled_rows_or_not(ids, only_labelled):
    table = FRAME.assign(prediction=SAID)[LABELLED | (not only_labelled)]
    table = table.reset_index(drop=ids == "fresh index").rename_axis("idx").reset_index()
    if ids is None:
        given = list(table["prediction"])
    else:
        columns = list(FRAME) if ids == "same file" else ["idx" if ids == "fresh index" else ids]
        given = table[[*columns, "prediction"]].sample(frac=1, random_state=0).reset_index(drop=True)
    assert score(given).metrics == pytest.approx(EXPECTED)


def test_positions_that_could_count_either_way_are_refused():
    with pytest.raises(ValueError, match="may or may not count"):
        score({"index": range(100), "prediction": SAID[:100]}, partial=True)


@pytest.mark.parametrize("ids", [lambda row: f"p{row // 2}", lambda row: row // 2])
def test_repeated_ids_serve_only_in_the_datas_order(ids):
    data = FRAME.assign(uid=list(map(ids, range(len(FRAME)))))
    table = data[["uid"]].assign(prediction=SAID)
    assert (
        score(table, data).metrics
        == score(table[LABELLED].reset_index(drop=True), data).metrics
        == pytest.approx(EXPECTED)
    )
    with pytest.raises(ValueError, match="the uid is"):
        score(table[::-1].reset_index(drop=True), data)


def test_shuffled_rows_are_caught_by_their_groups():
    with pytest.raises(ValueError, match="the genre is"):
        score(FRAME[["genre"]].assign(prediction=SAID)[::-1].reset_index(drop=True))


def test_without_groups_there_are_three_keys_and_nothing_about_hans():
    report = score(SAID, group_column=None)
    assert report.metrics == pytest.approx(counted(FRAME, SAID))
    assert report.failures("entailment_accuracy")[0].gold_label == "entailment"
    for text in (report.render(details=True), score(SAID).render("html")):
        assert "Labelled pairs" in text and not any(
            word in text for word in ("heuristic", "subcase", "McCoy", "shortcut")
        )
    with pytest.raises(ValueError, match="official format is for HANS"):
        report.render("official")


def test_label_ids_need_the_option():
    data = FRAME[LABELLED].assign(label=(FRAME["label"] != "entailment").astype(int))
    table = advised(hans_eval.table, {"a": list(np.array(SAID)[LABELLED])}, data=data)
    assert table.systems[0].metrics["accuracy"] == pytest.approx(EXPECTED["accuracy"])


def test_a_misspelt_hans_subcase_is_an_error_and_a_new_one_has_to_be_meant():
    rows = [pair._asdict() for pair in hans_eval.generate(per_subcase=1)]
    said = [row["label"] for row in rows]
    rows[3]["subcase"] = "ln_pasive"
    for options in ({}, {"group_column": "subcase"}):
        with pytest.raises(ValueError, match=r'index 3: "ln_pasive" is not a HANS subcase.*ln_passive'):
            hans_eval.score(said, data=rows, **options)
    rows[3]["subcase"] = "mine"
    with pytest.raises(ValueError, match="group_column="):
        hans_eval.score(said, data=rows)
    assert hans_eval.score(said, data=rows, group_column="subcase").metrics["mine"] == 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FRAME.assign(genre="accuracy"), {}, "name of a result key"),
        (FRAME, {"group_column": "topic"}, "has no column 'topic'"),
        (own_pairs(1200), {"group_column": "uid"}, "limit is 1,000 groups"),
        (
            FRAME.rename(columns={"premise": "x", "hypothesis": "y"}).assign(z="Or this."),
            {},
            "give premise_column",
        ),
        ("official", {}, "leave out group_column"),
    ],
)
def test_bad_data_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        score(SAID, data, **options)


def test_compare_table_and_gates(cli, tmp_path):
    FRAME.replace("news", "a=b").to_csv(data := tmp_path / "pairs.csv")
    other = predicted(FRAME, seed=1)
    files = write(tmp_path, "\n".join(SAID), "a.txt"), write(tmp_path, "\n".join(other), "b.txt")
    options, after = ["--data", data, "--group-column", "genre"], counted(FRAME, other, "genre")
    found = cli("compare", *files, *options, "--format", "json").json()["differences"]
    assert found["chat"]["delta"] == pytest.approx(after["chat"] - EXPECTED["chat"])
    shown = cli(
        "table", *files, *options, "--baseline", "a", "--plot", tmp_path / "p.svg", "--html", tmp_path / "t.html"
    )
    legal = FRAME.assign(right=FRAME.label == other).query("genre == 'legal' and label != '-'")
    assert shown.status == 0 and f"{100 * legal.right.mean():.1f}" in shown.out and "Non-entailment" in shown.out
    gates = (f"a=b={EXPECTED['news'] + change}" for change in (-0.001, 0.001))
    assert [cli("score", files[0], *options, "--fail-under", gate).status for gate in gates] == [0, 1]
    assert "such as legal" in cli("score", files[0], *options, "--fail-under", "legl=0.5").err
    with pytest.raises(ValueError, match="group their pairs differently"):
        hans_eval.compare(score(SAID), score(SAID, group_column="label"))


def test_a_sample_keeps_the_shares_and_is_saved_with_its_groups(tmp_path):
    data = FRAME.assign(uid="-" + FRAME["uid"])  # which a spreadsheet would run
    report = hans_eval.run(says, data=data, group_column="genre", sample=100, output=tmp_path / "run.csv")
    shares = report.to_pandas()["group"].value_counts() - 100 * FRAME[LABELLED]["genre"].value_counts(normalize=True)
    assert report.n == 100 and shares.abs().max() < 3
    saved = score(tmp_path / "run.csv", data)
    assert (saved.metrics, saved.signature) == (report.metrics, report.signature)
    with pytest.raises(ValueError, match="chosen by genre"):
        score(tmp_path / "run.csv", data, group_column="label")
    whole = hans_eval.run(says, data=data, output=tmp_path / "run.csv")
    assert score(tmp_path / "run.csv", data).metrics.items() >= whole.metrics.items()


@pytest.mark.slow
@pytest.mark.parametrize("plan", [{"sample": 300}, {"margin": 0.04}])
def test_coverage_with_uneven_mixed_groups(plan):
    random = np.random.default_rng(0)
    frame = own_pairs(6000, {"a": 0.6, "b": 0.25, "c": 0.1, "d": 0.04, "e": 0.007, "f": 0.003})
    data = open_data(frame, SetOptions(group_column="genre"))
    correct = random.random(len(data)) < random.uniform(0.3, 0.98, len(data.grouping.names))[data.strata]
    covered = []
    for seed in range(2000):
        rows = PairSelection(**plan, seed=seed).rows(data, correct.__getitem__)
        low, high = overall_interval(correct[rows], data.strata[rows])
        covered.append(low <= correct.mean() <= high)
    print(plan, np.mean(covered))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_every_pair_has_the_same_chance_to_be_drawn():
    data = open_data(own_pairs(200, {"large": 0.97, "tiny": 0.03}), SetOptions(group_column="genre"))
    tiny = data.rows_of(["tiny"])
    drawn = np.mean([np.isin(tiny, sampler(data, seed)(20)).mean() for seed in range(500)])
    assert drawn == pytest.approx(20 / len(data), rel=0.15)


def test_multinli_by_genre_is_a_plain_count(real_data):
    path = real_data / "nli" / "multinli_1.0_dev_matched_sample.jsonl.gz"
    frame = pd.read_json(path, lines=True).rename(columns={"gold_label": "label"})
    said = predicted(frame)
    report = hans_eval.score(frame[["pairID"]].assign(prediction=said), data=path, group_column="genre")
    assert report.metrics == pytest.approx(counted(frame, said, "genre")) and len(report.metrics) == 8
    assert (report.n, report.warnings) == (2460, [])


def test_generated_pairs_go_into_an_audit_and_a_data_set():
    pairs = hans_eval.generate(per_subcase=4)
    assert sum(hans_eval.audit(pairs, baselines="majority", progress=False).rows.values()) == 120
    data_set = pairs.to_dataset()
    assert data_set.features["label"].names == ["entailment", "non-entailment"]
    assert data_set[0] == pairs[0]._asdict() | {"label": 1} and json.dumps(pairs)
    assert open_data(data_set).tag == open_data(pairs).tag


def test_a_column_named_group_is_used_unless_it_has_too_many():
    assert hans_eval.score(SAID, data=FRAME.rename(columns={"genre": "group"})).metrics == score(SAID).metrics
    many = own_pairs(1200).query("label != '-'").assign(group=lambda frame: frame.uid)
    with pytest.warns(hans_eval.HansWarning, match="column group is not used"):
        assert len(hans_eval.score(many.label.tolist(), data=many).metrics) == 3


@pytest.mark.parametrize("remembers_its_rows", [True, False])
def test_a_sample_that_was_saved_without_the_sets_groups_still_opens(tmp_path, remembers_its_rows):
    saved = tmp_path / "run.csv"
    report = hans_eval.run(says, data=FRAME, label_order=NAMES, sample=100, output=saved, progress=False)
    if not remembers_its_rows:
        pd.read_csv(saved).drop(columns=["true_label", "data_row"]).to_csv(saved, index=False)
    again = hans_eval.score(saved, data=FRAME.rename(columns={"genre": "group"}))
    assert again.headline == report.headline and ("news" in again.metrics) is remembers_its_rows


@pytest.mark.parametrize(
    ("gold_labels", "cause"),
    [
        ("bad,good", 'call "[01]" "(bad|good)", which is no NLI label'),
        ("entailment,wrong", 'gold labels have "wrong", which is no NLI label'),
        ("0=entailment,7=neutral", "not the id of one of the labels"),
    ],
)
def test_gold_labels_that_do_not_fit_are_named_as_the_cause(gold_labels, cause):
    with pytest.raises(hans_eval.HansError, match=cause):
        score(SAID, FRAME.assign(label=(FRAME.label == "entailment").astype(int)), gold_labels=gold_labels)


def test_a_misspelt_first_label_is_no_header(tmp_path):
    with pytest.raises(hans_eval.HansError, match='line 1: "nuetral" is not an NLI label'):
        score(write(tmp_path, "\n".join(["nuetral", *SAID[1:]]), "said.txt"))
