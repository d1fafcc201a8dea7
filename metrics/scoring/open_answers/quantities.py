"""Gives equal numbers and equal quantities one spelling: 2.50 cm is 25 mm."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import regex
from text_to_num import alpha2digit

NUMBER_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl")

# Each unit's spellings, with its size in the first unit of its line. A month has no fixed length.
_SCALES: list[dict[str, int | str]] = [
    {
        "m meter metre 米": 1,
        "cm centimeter centimetre 厘米": "1e-2",
        "mm millimeter millimetre 毫米": "1e-3",
        "μm um micrometer micrometre micron 微米": "1e-6",
        "nm nanometer nanometre": "1e-9",
    },
    {
        "g gram 克": 1,
        "kg kilogram 千克 公斤": 1000,
        "mg milligram 毫克": "1e-3",
        "μg ug mcg microgram 微克": "1e-6",
        "ng nanogram": "1e-9",
    },
    {
        "l liter litre": 1,
        "dl deciliter decilitre": "1e-1",
        "ml cc milliliter millilitre 毫升": "1e-3",
        "μl ul microliter microlitre": "1e-6",
    },
    {"mol mole": 1, "mmol millimole": "1e-3", "μmol umol micromole": "1e-6"},
    {
        "s sec second 秒": 1,
        "ms msec millisecond": "1e-3",
        "min minute 分钟": 60,
        "h hr hour 小时": 3600,
        "day 天": 86400,
        "week wk 周": 604800,
    },
    {"month 个月": 1, "year yr 年 岁": 12},
    {"% percent": 1},
    {"mmhg": 1},
    {"meq": 1},
    {"iu": 1},
]
_UNITS = {
    spelling + plural: (Fraction(size), next(iter(scale)).split()[0])
    for scale in _SCALES
    for spellings, size in scale.items()
    for spelling in spellings.split()
    for plural in ("", "s")[: 1 + (len(spelling) > 1 and spelling.isascii())]
}
_NUMBER = r"\d{1,30}(?:\.\d{1,30})?"
_AMOUNT = regex.compile(rf"(-?{_NUMBER})(?:-({_NUMBER}))?")
_QUANTITY = regex.compile(r"-?\d")

_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}
# Only before a measure word, since 三尖瓣 and 十二指肠 count nothing.
_CHINESE_NUMBER = regex.compile(
    r"[一二两三四五六七八九十][零一二两三四五六七八九十百千]{0,7}?"
    r"(?=[个种处颗根条块对次天周年岁]|[厘毫]|小时|分钟|\W|\Z)"
)
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5"}
_SPELLINGS = [
    (regex.compile(pattern, regex.I), replacement)
    for pattern, replacement in [
        (r"(?<![\w,.])(\d++),(\d\d?)(?![\d,])", r"\1.\2"),  # a decimal comma
        (r"(?<=(?<![\w,.])\d{1,3}(?: \d{3}){0,3}) (?=\d00\b)", ""),  # 150 000
        (r"(?<=\b\p{L})-(?=\d)", ""),  # B-12
        (r"(?<=\d(?: ?[cm]m)?) ?[x×*] ?(?=\d)", " by "),
        (r"\bbetween (\d[\d.]*+) and (?=\d)", r"\1-"),
        (r"(?<=\d) to (?=\d)", "-"),
        (r"\b(?:more than|greater than|over|above) (?=\d)", ">"),
        (r"\b(?:less than|fewer than|under|below) (?=\d)", "<"),
        (r"\bat least (?=\d)", "≥"),
        (r"\b(?:at most|up to) (?=\d)", "≤"),
        (r"(?:\baround |~ ?|≈ ?)(?=\d)", ""),
        (r"(?<=\d) ?(?:° ?|degrees? )?(?:celsius|centigrade|(?<=°|° |s )c)\b", " c"),
        (r"(?<=\d) ?(?:° ?|degrees? )?(?:fahrenheit|(?<=°|° |s )f)\b", " f"),
        (r"\bbeats(?: per | a |/)min(?:ute)?\b", "bpm"),
        (r"(?<=\d)[ -](year|month|week|day)s?[ -](?:old|of age)\b", r" \1"),
        (r"\bper cent\b", "%"),
        (r"\bmm hg\b", "mmhg"),
    ]
]
_POWER = regex.compile(rf"(?<![\w.])({_NUMBER})(?:e| ?[x×*] ?10\^)([-+]?\d\d?)\b(?!\.\d)", regex.I)
# Only in lowest terms, since a murmur of 3/6 and a pressure of 120/80 are no fractions.
_FRACTIONS = {str(Fraction(top, bottom)) for bottom in range(2, 11) for top in range(1, bottom)}
_GRADED = regex.compile(r"(?<=\b(?:type|grade|stage|class|phase) )(?:i{1,3}|i?v)\b", regex.I)
_UNIT_WORD = regex.compile(r"[a-zμ]+(?:\^?\d)?|\S")
_HAS_DIGIT = regex.compile(r"\d")


def in_digits(text: str, language: str = "en") -> str:
    """The text with its numbers in digits, and its ranges and bounds in signs."""
    text = alpha2digit(text, language, 0)
    text = _GRADED.sub(lambda numeral: _ROMAN.get(numeral[0].lower(), numeral[0]), text)
    if not text.isascii():
        text = _CHINESE_NUMBER.sub(_chinese_number, text)
    if _HAS_DIGIT.search(text):
        text = _POWER.sub(lambda found: f"{Decimal(f'{found[1]}e{found[2]}'):f}", text)
        for pattern, replacement in _SPELLINGS:
            text = pattern.sub(replacement, text)
    return text


def is_quantity(term: str) -> bool:
    return bool(_QUANTITY.match(term))


def unit_of(quantity: str) -> str:
    return quantity.partition(" ")[2]


def asked_unit(question: Sequence[str]) -> Sequence[str]:
    """The words of the one unit that the question names with no number, as in "How many mg?"."""
    found, place = [], 0
    while place < len(question):
        unit = _unit_at(question, place)
        is_free = not place or not is_quantity(question[place - 1])
        if unit and is_free and len("".join(unit)) + ("%" in unit or not unit[0].isascii()) > 1:
            found.append(unit)
        place += len(unit) or 1
    return found[0] if len(found) == 1 else ()


def with_quantities(words: Sequence[str], default_unit: Sequence[str] = ()) -> list[str]:
    """The words, with each number and its unit made into one term."""
    terms, place = [], 0
    while place < len(words):
        word, place = words[place], place + 1
        amount = _AMOUNT.fullmatch(word)
        if amount or word in _FRACTIONS:
            numbers = filter(None, amount.groups()) if amount else [word]
            unit = _unit_at(words, place)
            place += len(unit)
            size, name = _measure(unit or default_unit)
            ends = (str(Fraction(end) * size).replace("/", "÷") for end in numbers)
            word = f"{'-'.join(ends)} {name}".strip()
        terms.append(word)
    return terms


def unit_ratio(text: str, unit: str) -> Fraction | None:
    """How many of `unit` make the one that opens the text. None if they measure other things.

    An unknown unit is taken for the same, and so is mEq, which often equals mmol.
    """
    given, wanted = (_unit_at(_UNIT_WORD.findall(each.casefold()), 0) for each in (text, unit))
    if not (given and wanted):
        return Fraction(1)
    # The question often holds the rest of a rate: a daily dose is 30 mg, or 30 mg/day.
    if len(given) == len(wanted) + 2 and _UNITS.get(given[-1], (0, ""))[1] == "s":
        given = given[:-2]
    if wanted[len(given) :][:1] in (["/"], ["per"]):
        wanted = wanted[: len(given)]
    (size, name), (wanted_size, wanted_name) = _measure(given), _measure(wanted)
    if name == wanted_name:
        return size / wanted_size
    return Fraction(1) if name.replace("meq", "mol") == wanted_name.replace("meq", "mol") else None


def _unit_at(words: Sequence[str], place: int) -> list[str]:
    """Such as mg, /, kg. A Chinese unit may be two words, which are its characters."""
    unit: list[str] = []
    while True:
        rest = words[place + len(unit) : place + len(unit) + 3]
        divider = list(rest[:1]) if unit else []
        if unit and divider not in (["/"], ["per"]):
            return unit
        pair = list(rest[len(divider) : len(divider) + 2])
        if not "".join(pair).isascii() and "".join(pair) in _UNITS:
            unit += divider + pair
        elif pair and pair[0] in _UNITS:
            unit += divider + pair[:1]
        else:
            return unit


def _measure(unit: Sequence[str]) -> tuple[Fraction, str]:
    size, names = Fraction(1), list[str]()
    for spelling in "".join("/" if word == "per" else word for word in unit).split("/"):
        if spelling:
            factor, name = _UNITS[spelling]
            size = size / factor if names else factor
            names.append(name)
    # A rate keeps its own time: 24 mg a day is not 1 mg an hour.
    if "s" in names[1:] or "month" in names[1:]:
        return size, "/".join(names) + "".join(f" {_UNITS[w][0]}" for w in unit[2:] if w in _UNITS)
    return size, "/".join(names)


def _chinese_number(found: regex.Match[str]) -> str:
    total = digit = 0
    for character in found[0]:
        if power := _CHINESE_POWERS.get(character):
            total, digit = total + (digit or 1) * power, 0
        elif digit:
            return found[0]  # 两三个 is "two or three".
        else:
            digit = _CHINESE_DIGITS[character]
    return str(total + digit)
