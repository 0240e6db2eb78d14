import csv
import errno
import signal
import subprocess
import sys
import time
import zlib

import numpy as np
import pytest

import hans_eval
from hans_eval.runs import journal
from hans_eval.web.examples import word_overlap
from tests.support.environments import call_in_two_processes
from tests.support.models import save_tiny_bert

PAIRS = hans_eval.generate(per_subcase=10)


def scores(premises, hypotheses):
    return [np.random.default_rng(zlib.crc32(premise.encode())).normal(size=3) for premise in premises]


def labels_in(path):
    return [row[:2] for row in csv.reader(path.read_text().splitlines())]


def test_functions_of_each_shape():
    by_lists = hans_eval.run(lambda premises, hypotheses: [len(h) > 30 for h in hypotheses], data=PAIRS)
    by_tuples = hans_eval.run(lambda pairs: [len(h) > 30 for _, h in pairs], data=PAIRS)
    by_pair = hans_eval.run(lambda premise, hypothesis: len(hypothesis) > 30, data=PAIRS)
    expected = np.mean([(len(pair.hypothesis) > 30) == (pair.label == "entailment") for pair in PAIRS])
    assert [report.metrics["accuracy"] for report in (by_lists, by_tuples, by_pair)] == [expected] * 3


def test_parameters_are_bound_by_name():
    by_lists = hans_eval.run(lambda hypotheses, premises: [len(h) > 30 for h in hypotheses], data=PAIRS)
    by_pair = hans_eval.run(lambda hypothesis, premise: len(hypothesis) > 30, data=PAIRS)
    usual = hans_eval.run(lambda premise, hypothesis: len(hypothesis) > 30, data=PAIRS)
    assert by_lists.metrics == by_pair.metrics == usual.metrics


def test_named_scores_cannot_contradict_the_label_order():
    with pytest.raises(ValueError, match="named its scores entailment,non-entailment"):
        hans_eval.run(lambda premise, hypothesis: {"yes": 0.9, "no": 0.1}, data=PAIRS, label_order="no,yes")


def test_a_saved_run_that_had_no_label_order_takes_one_later(tmp_path):
    hans_eval.run(scores, data=PAIRS, output=tmp_path / "out.csv")
    later = hans_eval.score(tmp_path / "out.csv", label_order="c,n,e")
    assert later.metrics == hans_eval.run(scores, data=PAIRS, label_order="c,n,e").metrics


@pytest.mark.may_warn("constant guess")
def test_the_word_overlap_rule_is_right_exactly_on_entailed_pairs(official):
    metrics = hans_eval.run(word_overlap).metrics
    assert (metrics["entailment_accuracy"], metrics["non_entailment_accuracy"]) == (1.0, 0.0)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p, h: ["banana"] * len(p), "banana"),
        (lambda p, h: [0], "1 predictions for 64"),
        (lambda p, h: "yes", "lists of 64"),
    ],
)
def test_bad_functions_fail_at_once(function, message):
    with pytest.raises(ValueError, match=message):
        hans_eval.run(function, data=PAIRS)


@pytest.mark.may_warn("agree on only")
@pytest.mark.parametrize("order", [None, "c,n,e", "non-entailment,entailment,non-entailment"])
@pytest.mark.parametrize(
    "options", [{}, {"sample": 31, "seed": 3}, {"margin": 0.06, "collapse": "sum"}, {"threshold": 0.8}]
)
def test_the_output_reads_back_with_no_options(tmp_path, options, order):
    report = hans_eval.run(scores, data=PAIRS, output=tmp_path / "out.csv", label_order=order, **options)
    again = hans_eval.score(tmp_path / "out.csv")
    assert (again.metrics, again.signature, again.partial) == (report.metrics, report.signature, False)
    assert labels_in(tmp_path / "out.csv")[0] == ["pairID", "gold_label"]
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_a_shortened_sample_is_partial(tmp_path):
    assert hans_eval.run(scores, data=PAIRS, sample=31, output=tmp_path / "out.csv").n == 60
    (tmp_path / "cut.csv").write_text("\n".join((tmp_path / "out.csv").read_text().splitlines()[:31]))
    with pytest.raises(ValueError, match="30 of 60"):
        hans_eval.score(tmp_path / "cut.csv")


def test_a_margin_is_met_with_no_pair_run_twice():
    seen = []
    report = hans_eval.run(lambda p, h: (seen.extend(zip(p, h)), scores(p, h))[1], data="generated", margin=0.03)
    low, high = report.intervals["accuracy"]
    assert high - low <= 0.06 and 300 < report.n == len(seen) == len(set(seen)) < 1500


def test_without_official_files_a_run_falls_back_and_says_so(cli, tiny_bert):
    result = cli("run", tiny_bert, "--sample", 30)
    assert result.status == 0 and "GENERATED" in result.err
    assert (
        result.out.startswith("Generated HANS-style pairs (not the official set)") and "data:generated@" in result.out
    )
    for strict in (["--data", "official"], ["--fail-under", "accuracy=0"]):
        refused = cli("run", tiny_bert, "--sample", 30, *strict)
        assert refused.status == 2 and "HANS_DATA_DIR" in refused.err


class Flaky:
    def __init__(self, stop_after=None, sign=1):
        self.stop_after, self.sign, self.done = stop_after, sign, 0

    def __call__(self, premises, hypotheses):
        if self.stop_after is not None and self.done >= self.stop_after:
            raise KeyboardInterrupt
        self.done += len(premises)
        return self.sign * np.array(scores(premises, hypotheses))


def test_an_interrupted_run_goes_on_and_refuses_other_models_and_data(tmp_path):
    output, saved = tmp_path / "out.csv", tmp_path / "out.csv.partial"
    with pytest.raises(KeyboardInterrupt):
        hans_eval.run(Flaky(stop_after=192), data=PAIRS, output=output)
    assert not output.exists()
    with pytest.raises(ValueError, match="unfinished run"):
        hans_eval.score(saved, partial=True)
    for model, data, message in (
        (scores, PAIRS, "different model"),
        (Flaky(), "generated", "different data"),
        (Flaky(sign=-1), PAIRS, "another model"),
    ):
        with pytest.raises(ValueError, match=message):
            hans_eval.run(model, data=data, output=output)

    saved.write_bytes(saved.read_bytes()[:-20])  # as a kill in the middle of a write leaves it
    resumed = Flaky()
    assert hans_eval.run(resumed, data=PAIRS, output=output).metrics == hans_eval.run(scores, data=PAIRS).metrics
    assert resumed.done == 300 - 128 + 30  # what was missing, and the check of what was saved


def test_restart_discards_the_saved_run(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        hans_eval.run(Flaky(stop_after=64), data=PAIRS, output=tmp_path / "out.csv")
    report = hans_eval.run(Flaky(sign=-1), data=PAIRS, output=tmp_path / "out.csv", restart=True)
    assert report.metrics == hans_eval.run(Flaky(sign=-1), data=PAIRS).metrics


def test_a_full_disk_without_an_output_file(cli, tiny_bert, monkeypatch):
    command, append, calls = ("run", tiny_bert, "--data", "generated", "--sample", 300), journal.Journal.append, []

    def fill_up(self, *batch):
        calls.append(batch)
        if len(calls) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, *batch)

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "append", fill_up)
        failed = cli(*command)
    assert failed.status == 2 and "No space left" in failed.err and "same command" in failed.err
    resumed, plain = cli(*command), cli(*command)
    assert "Resuming" in resumed.err and "Resuming" not in plain.err and resumed.out == plain.out


@pytest.fixture(scope="module")
def plain_run(tiny_bert, tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "out.csv"
    hans_eval.run(tiny_bert, data="generated", sample=3000, output=path)
    labels = labels_in(path)
    assert len({label for _, label in labels[1:]}) > 1
    return ["run", tiny_bert, "--data", "generated", "--sample", 3000, "--output"], labels


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_labels(cli, plain_run, tmp_path):
    arguments, expected = plain_run
    output, saved = tmp_path / "out.csv", tmp_path / "out.csv.partial"
    process = subprocess.Popen(map(str, [sys.executable, "-m", "hans_eval", *arguments, output, "--batch-size", 1]))
    while process.poll() is None and not (saved.exists() and saved.stat().st_size > 5000):
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -signal.SIGKILL and not output.exists()
    other = save_tiny_bert(tmp_path / "other", seed=1)
    assert "different model" in cli("run", other, *arguments[2:], output).err
    assert "Resuming" in cli(*arguments, output).err
    assert labels_in(output) == expected


@pytest.mark.slow
def test_two_processes_give_the_same_labels_and_one_report(plain_run, tmp_path):
    arguments, expected = plain_run
    done = call_in_two_processes("-m", "hans_eval", *arguments, tmp_path / "out.csv")
    assert done.stdout.count("Accuracy, %") == 1
    assert labels_in(tmp_path / "out.csv") == expected
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
