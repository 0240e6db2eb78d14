import bz2
import gzip
import lzma

import pandas as pd
import pytest

from hans_eval.tables.raw_table import Content, Expected
from hans_eval.tables.read_file import open_file, read_table

SENTENCES = ["Le gar\u00e7on boit un caf\u00e9.", "It costs 5 \u20ac \u2013 \u201ccheap\u201d.", "Na\u00efve."]
TEXT = "\r\n".join(["premise\tlabel", *(f"{sentence}\te" for sentence in SENTENCES)])


def read(data, encoding=None):
    expected = Expected(
        size=1 << 23, rows=100_000, cells=10**6, is_column_name={"premise"}.__contains__, encoding=encoding
    )
    return read_table(open_file(Content("file", data), expected), expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_the_same_in_every_encoding(encoding):
    table = read(TEXT.encode(encoding))
    assert (table.header, table.columns[0]) == (["premise", "label"], SENTENCES)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_byte_order_mark_comes_before_the_option(encoding):
    plain = "A man walks.\te\n" * 9000
    assert (
        read(
            f"premise\tlabel\n{plain}A caf\u00e9.\te\n{plain}".encode(encoding), encoding.replace("utf-16", "cp1252")
        ).columns[0][9000]
        == "A caf\u00e9."
    )


@pytest.mark.parametrize("word", ["惶惫矗涤惶惫矗涤", "北京大学", "東京タワー", "Москва", "x²±√y", "─────┼───"])
@pytest.mark.parametrize("plain_rows", [0, 3, 100])
def test_foreign_words_in_english_survive_in_utf8(word, plain_rows):
    sentences = [f"{word}is where the old man walks his dog.", *["A man walks in the park every day."] * plain_rows]
    text = "premise\tlabel\n" + "".join(f"{sentence}\tneutral\n" for sentence in sentences)
    assert read(text.encode()).columns[0] == sentences


@pytest.mark.parametrize(
    ("sentence", "encoding"), [("東京は日本の首都です", "shift_jis"), ("Москва большой город", "cp1251")]
)
def test_a_file_in_another_code_page_needs_the_option(sentence, encoding):
    content = ("premise,label\n" + f"{sentence},e\n" * 20).encode(encoding)
    with pytest.raises(ValueError, match=r"line 2: .*encoding="):
        read(content)
    assert read(content, encoding).columns[0][0] == sentence


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compression_changes_nothing_and_a_cut_is_noticed(codec):
    packed = codec.compress(TEXT.encode())
    assert read(packed).columns[0] == SENTENCES
    with pytest.raises(ValueError, match="cut-off"):
        read(packed[:-9])


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "cell", ["a\n\n\n\nb\nc\nd\ne", 'say "hi",\n\nthen;\tgo', "long, " * 30_000, "line\n" * 500_000], ids=range(4)
)
def test_quoted_cells_as_pandas_writes_them(separator, cell):
    frame = pd.DataFrame({"premise": [cell, "plain", "last"], "label": ["e", "n", "c"]})
    assert read(frame.to_csv(sep=separator, index=False).encode()).columns == [[cell, "plain", "last"], ["e", "n", "c"]]


@pytest.mark.parametrize(
    "text",
    ['"premise" "label"\n"4" "A b." "e"\n"2" "c" "n"\n', "premise\tlabel\n4\tA b.\te\n2\tc\tn\n"],
    ids=["default", "tabs"],
)
def test_row_names_as_r_writes_them(text):
    table = read(text.encode())
    assert (table.header, table.columns) == (["", "premise", "label"], [["4", "2"], ["A b.", "c"], ["e", "n"]])
