"""The numbers in a text, by their value, so that 1,500 is 1500 and 9:00 is nine."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {
    **{word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
}
# A document may say a number in these words too. In a claim, they are seldom meant as one.
_ALSO_MEANS = {
    **dict.fromkeys(("a", "an", "first", "once", "single"), "1"),
    **dict.fromkeys(("second", "both", "twice", "pair", "couple", "double"), "2"),
    **{word: str(value) for value, word in enumerate(("third", "fourth", "fifth", "sixth", "seventh", "eighth"), 3)},
    **{"ninth": "9", "tenth": "10", "decade": "10", "dozen": "12", "noon": "12", "midnight": "12", "hundred": "100"},
    **{"half": "1/2", "quarter": "1/4", "thousand": "1000", "free": "0"},
}
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    rf"""(?ix)
    (?P<minus>(?<![\w)%\u00b0'\x22])(?<!\d\ )[-\u2212](?=[$\u00a3\u20ac]?\d)[$\u00a3\u20ac]?|\bminus\ )?
    (?:
        (?P<hour>\d\d?):(?P<minute>\d\d?)(?::\d\d)?(?!\d)
      | (?P<fraction>(?<![\d/])\d/\d\d?(?![\d/]))
      | (?P<digits>
            \d{{1,3}}(?:,\d{{3}}){{1,7}}(?:\.\d{{1,20}})?(?!\d)
          | \d{{1,24}}(?:\.\d{{1,20}}|,\d\d?(?![\d,]))?
          | (?<![\w.])\.\d{{1,20}}
        )
      | \b(?P<tens>{_TENS.replace(" ", "|")})[-\ ](?P<units>{"|".join(_UNITS.split()[1:10])})\b
      | \b(?P<word>{"|".join(_SPELLED)})\b
    )
    (?:(?P<scale>[-\ ]?(?:hundred|thousand|[mb]illion|trillion|bn)|k)\b)?
    """
)
_SPACED_MARK = re.compile(r"(?<=\d) ?([.:]|,(?= \d{3}\b)) (?=\d)")  # in tokenised text, such as "235, 000"
_SCALE_WORD = re.compile(r"(?i)(?:\b|(?<=\d))(thousand|[mb]illion|trillion|bn)\b|(?<=\d)(m)\b")


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _bare_value(found: re.Match[str]) -> Decimal:
    if digits := found["digits"]:
        return Decimal(re.sub(r",(?=\d{3})", "", digits).replace(",", "."))
    words = filter(None, found.group("tens", "units", "word"))
    return Decimal(sum(_SPELLED[word.casefold()] for word in words))


def _time(hour: int, minute: int) -> str:
    return f"{hour}:{minute:02}" if minute else str(hour)


def _value(found: re.Match[str]) -> str:
    if found["hour"]:
        return _time(int(found["hour"]), int(found["minute"]))
    if found["fraction"]:
        return found["fraction"]
    value = _bare_value(found).scaleb(_SCALES.get((found["scale"] or "").strip("- ").lower(), 0))
    return _plain(-value if found["minus"] else value)


def _matches(text: str) -> Iterator[re.Match[str]]:
    if not text.isascii():  # so that 1 and a half, in one sign, is not read as eleven halves
        spaced = re.sub(r"[\u00bc-\u00be\u2150-\u215e]", r" \g<0>", text)
        text = (
            unicodedata.normalize("NFKC", spaced).replace("\u2044", "/").replace("\u0131", "?").replace("\u0130", "?")
        )
    return _NUMBER.finditer(text)


def stated_numbers(claim: str) -> dict[str, str]:
    """Each value with the way it is written. "One" is left out, since it is mostly no number."""
    return {_value(found): found[0] for found in _matches(claim) if found[0].lower() != "one"}


def _other_readings(found: re.Match[str], text: str, scales: set[int]) -> Iterator[str]:
    if found["hour"]:
        hour, minute = int(found["hour"]), int(found["minute"])
        yield from (_time(hour % 12 or 12, minute), _time(hour % 12 + 12, minute), str(hour), str(minute))
    elif found["fraction"]:
        yield from found["fraction"].split("/")
    else:
        value = _bare_value(found)
        yield from (_plain(value.scaleb(scale)) for scale in scales)  # as in 10 to 12 million
        if "," in found[0]:  # which may be a list
            yield from (part.lstrip("0") for part in re.findall(r"\d+", found[0]) if len(part) < 3)
        if re.match(r"(?i) ?p\.?m\b", text[found.end() : found.end() + 5]):
            yield _plain(value + 12)
        if clock := re.fullmatch(r"(\d\d?)\.(\d\d)", found[0]):
            yield _time(int(clock[1]), int(clock[2]))


def possible_numbers(evidence: str) -> set[str]:
    """Every value that it may be read to have, so that no claim is blamed for another way to write one."""
    scales = {_SCALES[(word or letter).lower()] for word, letter in _SCALE_WORD.findall(evidence)}
    values = {_ALSO_MEANS[word] for word in re.findall(r"[a-z]+", evidence.lower()) if word in _ALSO_MEANS}
    values |= {percent for fraction, percent in (("1/2", "50"), ("1/4", "25")) if fraction in values}
    for text in {evidence, _SPACED_MARK.sub(r"\1", evidence)}:
        for found in _matches(text):
            values.update([_value(found)], _other_readings(found, found.string, scales))
    return values
