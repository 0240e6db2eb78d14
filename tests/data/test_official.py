import hashlib
import time

import pytest
from huggingface_hub import constants

import hans_eval
from hans_eval.common.errors import DataUnavailableError
from hans_eval.data import downloads, official
from hans_eval.data.pairs import content_hash
from tests.support.servers import serve

CONTENT = b"some file\n" * 20_000


@pytest.fixture
def home(tmp_path, monkeypatch):
    file = official.OfficialFile("set.txt", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(official.FILES, "validation", file)
    monkeypatch.setattr(constants, "HF_HOME", str(tmp_path))
    monkeypatch.setattr(downloads, "SILENCE_SECONDS", 0.3)
    return tmp_path


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(home, monkeypatch):
    requests = []
    with serve(lambda request: (requests.append(request.path), request.reply(CONTENT))) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        path = official.fetch("validation")
        assert official.fetch("validation") == path and requests == ["/set.txt"]
        path.write_bytes(CONTENT[:-1])
        assert official.fetch("validation").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda request: request.reply(CONTENT[:999]), "cut off"),
        (lambda request: request.reply(CONTENT[:999], headers={"Content-Length": str(len(CONTENT))}), "failed"),
        (lambda request: request.reply(CONTENT.upper()), "checksum"),
        (lambda request: request.reply(CONTENT * 3), "too much"),
        (lambda request: request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + CONTENT * 3), "too much"),
        (lambda request: request.reply(status=404), "HTTP 404"),
        (lambda request: time.sleep(1), "ReadTimeout"),
    ],
)
def test_a_bad_download_is_never_kept(home, monkeypatch, respond, message):
    with serve(respond) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        with pytest.raises(DataUnavailableError, match=f"{message}.*HANS_DATA_DIR"):
            official.fetch("validation")
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("header", "pause"), [({"Retry-After": "7"}, 7), ({}, 1), ({"Retry-After": "soon"}, 1)])
def test_a_download_waits_after_a_429(home, monkeypatch, header, pause):
    replies, pauses = iter([(b"", 429, header), (CONTENT,)]), []
    monkeypatch.setattr(downloads.time, "sleep", pauses.append)
    with serve(lambda request: request.reply(*next(replies))) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        assert official.fetch("validation").read_bytes() == CONTENT and pauses == [pause]


@pytest.mark.parametrize(
    ("header", "waited", "message"), [({}, [1, 4, 15, 60], "HTTP 429"), ({"Retry-After": "3600"}, [], "of 3600 s")]
)
def test_a_limit_that_does_not_end_in_time_is_an_error(home, monkeypatch, header, waited, message):
    pauses = []
    monkeypatch.setattr(downloads.time, "sleep", pauses.append)
    with serve(lambda request: request.reply(b"", 429, header)) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        with pytest.raises(DataUnavailableError, match=f"{message}.*HANS_DATA_DIR"):
            official.fetch("validation")
    assert pauses == waited


def test_a_server_that_drips_is_given_up(home, monkeypatch, capsys):
    def drip(request):
        request.reply(headers={"Content-Length": str(len(CONTENT))})
        for start in range(0, len(CONTENT), 2000):
            request.wfile.write(CONTENT[start : start + 2000])
            time.sleep(0.05)

    monkeypatch.setattr(downloads, "TOTAL_SECONDS", 0.3)
    with serve(drip) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        with pytest.raises(DataUnavailableError, match=r"more than 0\.3 s"):
            official.fetch("validation")


def test_the_real_file_downloads_and_keeps_every_byte(real_data, tmp_path, monkeypatch):
    with serve(lambda request: request.reply((real_data / "hans" / request.path[1:]).read_bytes())) as url:
        monkeypatch.setenv("HANS_DATA_URL", url)
        monkeypatch.setattr(constants, "HF_HOME", str(tmp_path))
        assert content_hash(official.read_official("train")) == official.FILES["train"].sha256


@pytest.mark.slow
def test_the_data_set_has_the_historical_schema(official):
    hans = hans_eval.load_hans()
    assert {name: len(split) for name, split in hans.items()} == dict.fromkeys(["train", "validation", "test"], 30_000)
    assert hans["test"].column_names == [
        "premise", "hypothesis", "label", "parse_premise", "parse_hypothesis", "binary_parse_premise",
        "binary_parse_hypothesis", "heuristic", "subcase", "template", "pair_id",
    ]  # fmt: skip
    assert hans["test"].features["label"].names == ["entailment", "non-entailment"]
    first = hans["validation"][0]
    assert (first["label"], first["pair_id"], first["parse_premise"][:5]) == (1, "ex0", "(ROOT")
    assert first == hans["test"][0] != hans["train"][0]
    assert next(iter(hans_eval.load_hans(split="validation", streaming=True))) == first


@pytest.mark.slow
def test_an_edited_file_is_refused_even_with_rows_in_the_cache(official, tmp_path, monkeypatch):
    hans_eval.load_hans()
    name = "heuristics_evaluation_set.txt"
    (tmp_path / name).write_bytes((official / name).read_bytes().replace(b"doctor", b"docker", 1))
    monkeypatch.setenv("HANS_DATA_DIR", str(tmp_path))
    with pytest.raises(ValueError, match="not the official file"):
        hans_eval.load_hans()


@pytest.mark.slow
def test_the_generated_config_needs_no_download_and_its_splits_share_no_pair():
    hans = hans_eval.load_hans("generated")
    train, validation = (set(zip(hans[s]["premise"][:], hans[s]["hypothesis"][:])) for s in ("train", "validation"))
    assert len(train) == len(validation) == 30_000
    assert not train & validation
