import pickle
import re

import pytest

import hans_eval
from hans_errors import Message
from hans_eval.cli.messages import name_flags
from tests.support.environments import ROOT
from tests.support.predictions import lines, write


def test_each_edge_words_an_option_its_own_way(cli, tmp_path):
    path = write(tmp_path, lines("{e}"))
    with pytest.raises(hans_eval.HansError, match=r"give threshold=0\.5") as caught:
        hans_eval.score(path)
    assert caught.value.message.options == ["threshold"] and "--" not in str(caught.value).replace(str(path), "")
    assert "give --threshold 0.5" in cli("score", path).err


@pytest.mark.may_warn("worse than chance")
def test_a_warning_is_worded_in_the_commands_json_too(cli, tmp_path):
    path = write(tmp_path, lines("{id}"))
    with pytest.warns(hans_eval.HansWarning, match="give label_order=") as caught:
        hans_eval.score(path, label_order="c,n,e")
    assert ["label_order"] in [warning.message.message.options for warning in caught]
    result = cli("score", path, "--label-order", "c,n,e", "--format", "json").json()
    assert "give --label-order" in result["warnings"][0]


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
