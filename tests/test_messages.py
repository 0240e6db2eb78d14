import pickle
import re
import shlex

import pytest

import hans_eval
from hans_errors import Choice, Message
from hans_eval.cli.messages import name_flags
from tests.support.environments import ROOT
from tests.support.predictions import lines, write


def test_each_edge_words_an_option_its_own_way(cli, tmp_path):
    path = write(tmp_path, lines("{e}"))
    with pytest.raises(hans_eval.HansError, match=r'give score_of="entailment", threshold=0\.5') as caught:
        hans_eval.score(path)
    assert caught.value.message.options == ["score_of", "threshold"]
    assert "--" not in str(caught.value).replace(str(path), "")
    assert "give --score-of entailment --threshold 0.5" in cli("score", path).err


def test_a_value_is_quoted_for_the_shell():
    choice = Choice({"answers": "it is,it's not", "gold_labels": "-1,1", "checks": False})
    words = shlex.split(name_flags(Message("Odd.", choices=[choice])).removesuffix("."))
    assert words == ["Odd.", "Give", "--answers", "it is,it's not", "--gold-labels=-1,1", "--no-checks"]


def test_a_users_text_is_never_taken_for_an_option():
    assert name_flags(Message('"<data>" is odd.', "Give <partial=True>.")) == '"<data>" is odd. Give --partial.'


def test_errors_cross_process_boundaries():
    error = pickle.loads(pickle.dumps(hans_eval.HansError("Bad.", fix="Give <data=generated>.")))
    assert (str(error), error.message.options) == ('Bad. Give data="generated".', ["data"])


def test_only_the_command_line_speaks_of_flags():
    sources = [*ROOT.glob("hans_*.py"), *(path for path in ROOT.glob("hans_eval/**/*.py") if path.parent.name != "cli")]
    assert [path.name for path in sources if re.search(r"\s--[a-z]", path.read_text("utf-8"))] == []


def test_the_data_set_builder_imports_only_the_data_layer():
    # import-linter reads packages only.
    assert set(re.findall(r"(?:from|import) hans_eval\.?(\w*)", (ROOT / "hans_dataset.py").read_text())) == {"data"}
