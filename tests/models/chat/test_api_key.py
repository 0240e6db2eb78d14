"""Who gets a key. Nothing is sent to a server that the test did not start."""

from urllib.parse import urlsplit

import pytest

import hans_eval
from hans_eval.models.chat.api_key import key_for
from tests.support.chat import PAIRS, oracle
from tests.support.servers import serve


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-0123456789")
    monkeypatch.setenv("OWN_KEY", "own-0123456789")


def run(url, **options):
    return hans_eval.run("m", endpoint=url, data=PAIRS, retries=0, progress=False, **options)


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com:443/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://notapi.openai.com/v1", False),
        ("https://api.openai.com@other.example/v1", False),
        ("https://other.example\\@api.openai.com/v1", False),
        ("http://localhost:8000/v1", False),
    ],
)
def test_openais_key_is_for_its_own_host(url, is_sent):
    assert key_for(urlsplit(url), None)[1] == ("openai-0123456789" if is_sent else "")


@pytest.mark.parametrize(
    ("url", "named", "message"),
    [
        ("http://other.example/v1", "OWN_KEY", "plain HTTP"),
        ("http://user:secret@other.example/v1", None, "plain HTTP"),
        ("http://other.example/v1?api-key=secret", None, "plain HTTP"),
        ("https://other.example/v1", "UNSET_KEY", '"UNSET_KEY" is not set'),
        ("https://other.example/v1", "sk-secret", "that was named is not set"),
    ],
)
def test_a_key_that_is_missing_or_would_go_in_the_clear_is_refused(url, named, message):
    with pytest.raises(hans_eval.HansError, match=message) as raised:
        key_for(urlsplit(url), named)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(("named", "header"), [(None, None), ("OWN_KEY", "Bearer own-0123456789")])
def test_another_server_gets_a_key_only_if_it_is_named(named, header):
    seen = set()
    with oracle(lambda request, *_: seen.add(request.headers.get("Authorization")) or False) as (url, _):
        run(url, api_key_env=named)
    assert seen == {header}


def test_a_401_says_how_to_name_a_key():
    with (
        serve(lambda request: request.reply(status=401)) as url,
        pytest.raises(ValueError, match=r"No key was sent.*api_key_env"),
    ):
        run(url)


def test_a_key_reaches_no_proxy_and_follows_no_redirect(monkeypatch):
    seen = []
    with serve(lambda request: (seen.append(request.path), request.reply(status=500))) as other:
        monkeypatch.setenv("http_proxy", other)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        with (
            serve(lambda request: (request.body(), request.reply(status=307, headers={"Location": other}))) as url,
            pytest.raises(hans_eval.HansError, match="HTTP 307"),
        ):
            run(url, api_key_env="OWN_KEY")
    assert seen == []
