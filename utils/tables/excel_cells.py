"""A workbook's cell as the text that Excel shows."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import NamedTuple

from medgauge.utils.tables.marked import Converted, Doubtful, Valueless

PLAIN_FORMAT = re.compile(r"(?P<commas>#,##)?(?P<whole>0+)(?:\.(?P<places>0+))?(?P<percent>%)?")
RETYPE = "Format the column as Text, and type the value again."

RAISED = dict(
    zip(
        "0123456789+-−–=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
        strict=True,
    )
) | {mark: mark for mark in "®©™°*†‡'′ "}
ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "er", "re", "ère", "ème")
"""Word raises these unasked, and they mean the same on the line."""
LOWERED = dict(
    zip("0123456789+-−–=()aehijklmnoprstuvx ", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ ", strict=True)
)
# The Symbol font shows these in place of the characters that the file holds.
SYMBOL = dict(
    zip(
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz\"$'*-@\\^~¢£¥«¬\xad®¯²³´µ¶·¸¹º»¼ÆÖ×ÛÜÞå",
        "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλµνοπθρστυϖωξψζ∀∃∋*-≅∴⊥~′≤∞↔←↑→↓″≥×∝∂•÷≠≡≈…∅√⋅⇔⇐⇒∑",
        strict=True,
    )
) | {same: same for same in " \t\r\n!#%&()+,./0123456789:;<=>?[]_{|}°±"}
PICTURE_FONTS = ("wingdings", "webdings", "zapf", "mt extra")
PRIVATE_USE = range(0xF020, 0xF100)
"""Where Word puts the characters of a symbol font."""


class Font(NamedTuple):
    """What a font does to the meaning of its text."""

    name: str = ""
    position: str = ""
    struck: bool = False

    @classmethod
    def of(cls, name: str | None, position: str | None, struck: bool) -> "Font":
        folded = (name or "").casefold()
        return cls(
            folded if folded == "symbol" or folded.startswith(PICTURE_FONTS) else "",
            position if position in ("superscript", "subscript") else "",
            struck,
        )


PLAIN = Font()


def shown(runs: Iterable[tuple[str, Font]]) -> str:
    """Without its fonts, 10⁹ would be 109 and µg would be mg."""
    texts, problem = [], ""
    for typed, font in runs:
        text = _from_symbols(typed) if font.name == "symbol" else typed
        if text is None or (font.name.startswith(PICTURE_FONTS) and typed.strip()):
            problem = (
                f"{typed[:20]!r} is in the font {font.name.title()}, which shows other "
                "characters. Type them in an ordinary font"
            )
        elif font.struck and typed.strip():
            problem = f"{typed[:20]!r} is struck through. Delete it, or remove the line"
        texts.append(_shifted(text or typed, font.position))
    return Doubtful("".join(texts), problem) if problem else "".join(texts)


def _from_symbols(typed: str) -> str | None:
    found = []
    for character in typed:
        code = ord(character) - 0xF000 * (ord(character) in PRIVATE_USE)
        if code < 0x100 and chr(code) not in SYMBOL:
            return None
        found.append(SYMBOL.get(chr(code), character))
    return "".join(found)


def _shifted(text: str, position: str) -> str:
    if not position or not (core := text.strip()):
        return text
    if position == "superscript" and core in ORDINAL_ENDINGS:
        return text
    table, sign = (RAISED, "^") if position == "superscript" else (LOWERED, "_")
    plain = core if set(core) <= table.keys() else unicodedata.normalize("NFKC", core)
    if set(plain) <= table.keys():
        return text.replace(core, "".join(table[character] for character in plain))
    return text.replace(core, f"{sign}({core})")


def value_text(value: object, number_format: str) -> str:
    """Of a boolean, a number or a date."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format)
    return _converted(str(value).removesuffix(" 00:00:00"))


def error_text(error: object) -> Valueless:
    return Valueless(str(error), f"the cell holds the error {error}. {RETYPE}")


def _converted(text: str) -> Converted:
    problem = f"Excel turned the cell into a date or a formatted number ({text}). {RETYPE}"
    return Converted(text, problem)


def _number(value: float, number_format: str) -> str:
    """Typing `50%` leaves 0.5 and a format, as `007` and `1.10` may leave 7 and 1.1."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if number_format.lower() in ("general", "@"):
        return f"{number:f}"
    # What follows a semicolon styles negative numbers, and `_x` leaves a space as wide as x.
    plain = PLAIN_FORMAT.fullmatch(re.sub(r"_.|;.*", "", number_format))
    if not plain:
        return _converted(f"{number:f}")
    places = len(plain["places"] or "")
    width = (number < 0) + len(plain["whole"]) + (places and places + 1)
    commas = "," if plain["commas"] else ""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{number:0{width}{commas}.{places}{plain['percent'] or 'f'}}"
