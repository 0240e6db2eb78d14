"""Splitting text of any script into tokens."""

import re
import unicodedata

import regex

# Chinese, Japanese, and the scripts whose line breaks need a dictionary: Thai, Lao, Khmer, Myanmar and others.
_UNSPACED = r"[[\p{Ideographic}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\u30fc]&&\w]"
# Unicode's word characters (UTS 18), which unlike those of `re` include combining marks and joiners.
_SPACED = rf"[\w--{_UNSPACED}]"
# Clitics split off as in the Penn Treebank, which taggers expect. Hyphenated words stay whole. Where a script has
# no spaces, each character with its marks is a token.
_TOKEN = regex.compile(
    rf"(?V1){_SPACED}+(?=[nN]'[tT]\b)|[nN]'[tT]\b|'(?i:s|re|ve|ll|d|m)\b|{_SPACED}+(?:-{_SPACED}+)*|(?=\S)\X"
)
_WORD = regex.compile(r"\w+")
_WORD_OR_IDEOGRAPH = regex.compile(rf"(?V1){_SPACED}+|{_UNSPACED}\p{{M}}*")
_ASCII_WORD = re.compile(r"[a-z0-9_]+")  # the same words, several times as fast
# Any symbol, a mark between two digits, and a minus before a number or after a word, as in "-5" and "type A-".
_WORD_OR_SIGN = regex.compile(
    r"\w+|[\p{S}%\u2030#]|(?<=\d)\p{P}(?=\d)|(?<!\w)[-\u2013](?=[.\p{Sc}]?\d)|(?<=\w)-(?![\w-])"
)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}_]")
_STARTS_UNSPACED = regex.compile(rf"(?V1){_UNSPACED}")


def tokenize(sentence: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFC", sentence).replace("\u2019", "'"))


def lower_words(sentence: str) -> list[str]:
    """Runs of letters and digits. Where a script has no spaces, each character."""
    if sentence.isascii():
        return _ASCII_WORD.findall(sentence.lower())
    return _WORD_OR_IDEOGRAPH.findall(unicodedata.normalize("NFC", sentence).lower())


def normalized(sentence: str) -> str:
    """Without case, punctuation and spacing, for telling whether two sentences are the same."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", sentence).lower()))


def comparable(sentence: str) -> str:
    """As `normalized`, but with the signs that change what a sentence says."""
    return " ".join(_WORD_OR_SIGN.findall(unicodedata.normalize("NFC", sentence).lower().replace("\u2212", "-")))


def is_word(token: str) -> bool:
    return bool(_LETTER_OR_DIGIT.search(token))


def is_unspaced(token: str) -> bool:
    return bool(_STARTS_UNSPACED.match(token))
