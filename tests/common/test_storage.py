import subprocess
import sys

import pytest

from hans_errors import HansError
from hans_eval.common.storage import Output, write_file

HALF_WRITTEN = """
import sys
from hans_eval.common.storage import write_file

def parts():
    yield "first half, "
    print("writing", flush=True)
    yield sys.stdin.read()

write_file(sys.argv[1], parts())
"""


@pytest.fixture
def page(tmp_path):
    return Output(tmp_path / "page [1].html", "a page")


@pytest.fixture
def other_writer(page):
    command = [sys.executable, "-c", HALF_WRITTEN, page.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "writing\n"
        yield process


def test_an_empty_file_and_an_unedited_one_are_replaced(page):
    page.path.touch()
    page.write("one")
    page.write("two")
    assert page.path.read_text() == "two"


def test_an_edit_of_the_same_length_is_kept(page):
    page.write("one")
    page.path.write_text("One")
    with pytest.raises(HansError, match=r"edited since.*overwrite=True"):
        page.write("one")
    assert [path.read_text() for path in page.path.parent.iterdir()] == ["One"]


def test_an_edit_during_the_work_is_kept(page):
    def parts():
        yield "two"
        page.path.write_text("mine")

    page.write("one")
    with pytest.raises(HansError, match="edited since"):
        page.write(parts())
    assert page.path.read_text() == "mine"


def test_a_copy_that_a_user_put_aside_is_kept(page):
    page.write("one")
    copy = page._replace(path=page.path.with_name("final.html"))
    copy.path.write_text("one")
    with pytest.raises(HansError, match="overwrite=True"):
        copy.write("two")


def test_without_a_cache_only_the_same_content_is_written_again(page, tmp_path, monkeypatch):
    (tmp_path / "no folder").touch()
    monkeypatch.setattr("hans_eval.common.storage.cache_dir", lambda: tmp_path / "no folder")
    page.write("one")
    page.write("one")
    with pytest.raises(HansError, match="overwrite=True"):
        page.write("two")


def test_a_killed_writers_temporary_file_goes_on_the_next_try(page, other_writer):
    other_writer.kill()
    other_writer.wait()
    assert list(page.path.parent.glob("*.tmp")) and not page.path.exists()
    (mine := page.path.with_name(f".{page.path.name}.mine.tmp")).touch()
    page.write("one")
    assert set(page.path.parent.iterdir()) == {page.path, mine}


def test_a_live_writer_keeps_its_temporary_file(page, other_writer):
    write_file(page.path, "one")
    other_writer.communicate("second half")
    assert [path.read_text() for path in page.path.parent.iterdir()] == ["first half, second half"]
