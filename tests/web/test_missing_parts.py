"""The page offers nothing that its environment cannot run."""

import json

import pytest

from hans_eval.web import model_tab
from hans_eval.web.page import build_page

pytestmark = [pytest.mark.slow, pytest.mark.may_warn("constant guess")]


def test_without_a_pipeline_the_traps_have_a_command_in_place_of_their_button(monkeypatch):
    monkeypatch.setattr(model_tab, "default_pipeline", lambda: "en_core_web_xl")
    config = json.dumps(build_page().get_config_file(), default=str)
    assert "spacy download en_core_web_xl" in config and "See which traps" not in config and "Run on a sample" in config


def test_without_torch_the_run_tab_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("hans_eval.common.errors.find_spec", lambda name: None if name == "torch" else name)
    config = json.dumps(build_page().get_config_file(), default=str)
    assert "[models]" in config and "Run on a sample" not in config and "generated ones" in config
