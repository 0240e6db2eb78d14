import bz2
import gzip
import lzma

import pytest

from hans_eval.tables.reading import open_file, read_table
from hans_eval.tables.table import Content

SENTENCES = ["Le gar\u00e7on boit un caf\u00e9.", "It costs 5 \u20ac \u2013 \u201ccheap\u201d.", "Na\u00efve."]
TEXT = "\r\n".join(["premise\tlabel", *(f"{sentence}\te" for sentence in SENTENCES)])


def read(data):
    return read_table(open_file(Content("file", data), 1 << 20), {"premise"}.__contains__, 1 << 20)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_is_the_same_in_every_encoding(encoding):
    table = read(TEXT.encode(encoding))
    assert (table.header, table.columns[0]) == (["premise", "label"], SENTENCES)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_in_a_long_file_survives(encoding):
    plain = "A man walks.\te\n" * 9000
    assert read(f"premise\tlabel\n{plain}A caf\u00e9.\te\n{plain}".encode(encoding)).columns[0][9000] == "A caf\u00e9."


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compression_changes_nothing_and_a_cut_is_noticed(codec):
    packed = codec.compress(TEXT.encode())
    assert read(packed).columns[0] == SENTENCES
    with pytest.raises(ValueError, match="cut-off"):
        read(packed[:-9])
