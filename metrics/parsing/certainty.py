"""What a reply says of its own certainty: a stated confidence, or that it does not know."""

import re

from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, plain, visible
from medgauge.metrics.parsing.run_on import own_answer

_NUMBER = r"\d{1,3}(?:[.,]\d{1,6})?|\.\d{1,6}"
_STATED = re.compile(
    rf"""
      [(（]? [*_"]{{0,3}} (?:my\ )? (?:confidence(?:\ (?:level|score))? | 置信度 | 信心)
      (?: [\ *_":：=~≈] | \(%\) | \(0[-–]100%?\) | is | of | about | 为 | 约 ){{0,12}}+
      (?P<number>(?>{_NUMBER})) (?!\d) \ ?
      (?: (?P<percent>\\?[%％] | per\ ?cent) | (?:/|out\ of)\ ?(?P<whole>[1-9]\d{{0,2}})\b )?
      (?P<vague> \ ?(?:[-–—~到至]|to\b|or\b)\ ?\.?\d[\d.]*+\ ?[%％]?
               | \ ?\(?on\ a\b[^\n]*+ )?
      [*_")）]{{0,3}}
    | [(（]? (?:i(?:'m|\ am)\ )? (?P<share>{_NUMBER}) \ ?[%％]\ (?:confident|sure|certain) [)）]?
    | [(（]? (?:with\ )? (?P<of>{_NUMBER}) \ ?[%％]\ confidence \b(?!\ interval) [)）]?
    """,
    re.I | re.X,
)
_QUALIFIED = re.compile(
    r"(?:\b(?:not|cannot|never|no|without|than|almost|nearly)\b|n[’']t\b)[^.\n]*$"
    r"|\d\ ?%?\ ?(?:[-–]|to)\ ?$",
    re.I,
)
"""What makes "100% sure" no statement of that figure: a denial, a bound, or a range."""
_DOES_NOT_KNOW = re.compile(
    r"""
      \b (?: i\ (?:really\ |honestly\ )? (?:do\ not|don'?t)\ know
           | i(?:'m|\ am)\ (?:not\ (?:sure|certain)|unsure|uncertain)
           | i\ abstain | i\ can(?:not|'t)\ (?:tell|say|answer|determine) ) \b
    | 我?(?:不知道|不确定|无法确定)
    """,
    re.I | re.X,
)
_ONLY_THAT = re.compile(
    rf"""\W*+ (?: (?:(?:final\ )?answer|答案|(?:i'm\ )?sorry|抱歉) \W*+ (?:but\ )? )?
    (?:{_DOES_NOT_KNOW.pattern} | do(?:\ not|n'?t)\ know | not\ sure | idk | abstain )
    (?:\ the\ answer)? \W*+""",
    re.I | re.X,
)


def without_confidence(reply: str, cut_off: bool) -> tuple[str, float | None]:
    """The reply without its last statement of confidence, a labelled one first, and its value."""
    answer, is_open = own_answer(reply, cut_off)
    found = [
        match
        for match in _STATED.finditer(answer)
        if match["number"]
        or not _QUALIFIED.search(answer[max(match.start() - 30, 0) : match.start()])
    ]
    *_, stated = [None, *sorted(found, key=lambda match: bool(match["number"]))]
    if stated is None:
        return reply, None
    rest = answer[: stated.start()].rstrip(" ,;") + answer[stated.end() :].removeprefix(".")
    # The token limit may have taken the number's last digit.
    return rest, None if is_open and stated.end("number") == len(answer) else _fraction(stated)


def _fraction(stated: re.Match[str]) -> float | None:
    written = stated["number"] or stated["share"] or stated["of"]
    number, whole = float(written.replace(",", ".")), float(stated["whole"] or 100)
    if stated["vague"]:
        return None
    if stated["number"] and not (stated["percent"] or stated["whole"]):
        if written == "1" or 1 < number <= 10:
            return None  # A percentage, or a point of some scale.
        whole = 1 if number <= 1 else 100
    return number / whole if number <= whole else None


def only_abstains(reply: str) -> bool:
    """Whether the reply, or its box, says no more than that the model does not know."""
    text = plain(visible(reply))
    boxed = re.findall(f"[{BOX}{TAG}]([^{BOX}{TAG}{SHUT}]*+){SHUT}", text)
    return bool(_ONLY_THAT.fullmatch(boxed[-1] if boxed else text))


def admits_not_knowing(reply: str) -> bool:
    return bool(_DOES_NOT_KNOW.search(plain(visible(reply))))
