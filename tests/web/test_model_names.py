import json
import sys

import pytest

from tests.support.environments import call
from tests.support.hub import Hub
from tests.support.servers import serve

ASK = """
import json, sys
from hans_eval.web.model_tab import _ask
print(json.dumps({name: _ask(name, "", "The pilot slept.", "The pilot slept.") for name in sys.argv[1:]}))
"""
EXPECTED = {
    "tiny-mnli": "The model says",
    "https://huggingface.co/owner/tiny-mnli/tree/main?library=transformers": "The model says",
    "hf.co/tiny-mnli": "The model says",
    "owner/unknown": "no public model of that name on the Hub.<",
    "owner/gated": "it is gated. Accept its terms on the Hub",
    "https://example.org/owner/tiny-mnli": "not a Hub model",
}


@pytest.mark.slow
def test_names_and_links_load_and_a_failure_is_one_line(tiny_bert, tmp_path):
    hub = Hub()
    hub.repos["models/owner/tiny-mnli"] = {path.name: path.read_bytes() for path in tiny_bert.iterdir()}
    hub.moved["tiny-mnli"], hub.gated = "owner/tiny-mnli", {"owner/gated"}
    with serve(lambda request: hub(request)) as hub.url:
        empty = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_XET": "1"}
        answers = json.loads(call(sys.executable, "-c", ASK, *EXPECTED, env=empty).stdout)
    for name, expected in EXPECTED.items():
        assert expected in answers[name] and ("says" in expected or len(answers[name]) < 220)
