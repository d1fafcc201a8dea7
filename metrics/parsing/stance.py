"""Tells from the words around a statement how far the model stands behind it."""

import re
from enum import IntEnum


class Stance(IntEnum):
    """How a statement is meant, from weakest to strongest."""

    NOT_MEANT = 0  # "Some might think the answer is A"
    TENTATIVE = 1  # "With crystals, the answer would be A"
    ASIDE = 2  # "In children the answer is A": it stands only if nothing was stated before
    HEDGED = 3  # "So the answer would be A": it ends reasoning, but replaces no label or box
    FIRM = 4


_SENTENCE_BREAK = re.compile(r"[.!?] |[\n。]")
# These test the words of a sentence that come before its cue.
_NOT_MEANT = re.compile(
    r"""
      \b(?:incorrect|wrong|other|tempting|distractor|previous|initial|original|example|possible
         |not\ the|not\ a)\ (?:\w+\ )?$
    | \b(?:each|each\ remaining|eliminated|excluded|rejected|ruled[ -]out)\ $
    | \b(?:second|2nd|third|alternat(?:e|ive)|another|runner-up|trap|mistaken)[ -]
      (?:(?:most|best|likely|probable|closest|correct)\ ){0,2}$
    | (?:n't|\b(?:not|cannot|never|some|many|often|might|may|could|initially|first|originally))
      \ (?:\w+\ )?(?:think|thought|say|believe|argue|assume|conclude|mean)\b
      (?:(?!\bbut\b)[^,;])*$
    | \b(?:i|we)\ (?:\w+ly\ )?doubt\ (?:that\ )?(?:the\ )?(?:\w+\ )?$
    | \b(?:if|whether|unless)\ (?:the\ )?(?:\w+\ )?$
    | \b(?:e\.g\.|format\b|for\ example)
    | (?:错误的?|不|其他|干扰|次佳|次优|备选|误|易错|同学的)$
    """,
    re.I | re.X,
)
# These test those words together with the cue.
_RUNNER_UP = re.compile(
    r"\bnext[ -](?:most (?:likely|probable)|closest|(?:best|most \w+) (?:answer|option|choice))"
    r"(?! (?:step|test))",
    re.I,
)
_TENTATIVE = re.compile(
    r"""
      \b(?:perhaps|maybe|possibly|guess|at\ first|initially)\b | 也许 | 或许
    | \b(?:if|unless|suppose|otherwise)\b (?!.*\b(?:(?:had|have|forced)\ to|so|therefore|thus)\b)
    | \banswer\ (?:for|in)\ an?\b | \b(?:least|less)\ \w+\ (?:answer|option|choice)
    | \bin\ (?:that|which|such\ a)\ (?:case|scenario|setting)\b | 如果 | 假如 | 若 | 否则 | 时,?才
    """,
    re.I | re.X,
)
_OTHER_CASE = re.compile(
    r"""
      (?: ^\W* | :\  | \b(?:but|however|though|whereas|while|that|note|contrast|conversely)[,:]?\ )
      (?:in|for|with|without|had|were|when|should|assuming|absent|under)
      \ (?! (?:this|these|that|all|our|summary|conclusion|short|fact|light|view|the\ end)\b )
    | 对于(?![本该此这])
    """,
    re.I | re.X,
)
_WOULD = re.compile(r"(?:\bwould|'d)\b", re.I)
_CONCLUDING = re.compile(
    r"\b(?:so|therefore|thus|hence|given|based on|considering|overall|final|conclusion|summary"
    r"|actually|reflection|wait|like this|this (?:patient|case))\b|因此|所以|综上",
    re.I,
)
# These test the words that follow.
_CONDITION = re.compile(r"[^\w\n.。]{0,4}(?:only )?(?:if|had)\b", re.I)
_CIRCUMSTANCE = re.compile(
    r"[^\w\n.。]{0,4}(?:only|were|when|with(?:out)?|in|for)\b"
    r"(?! (?:this|our|the patient|(?:\w+ ){0,2}(?:reasons?|confidence)))",
    re.I,
)


def lead_up(text: str, place: int) -> str:
    """Return the words of the sentence that come before a place."""
    return _SENTENCE_BREAK.split(text[max(0, place - 200) : place])[-1]


def stance(before: str, cue: str = "", after: str = "") -> Stance:
    """Weigh a statement by the words before its cue, the cue, and the words after its answer."""
    said = before + cue
    if _NOT_MEANT.search(before) or _RUNNER_UP.search(said):
        return Stance.NOT_MEANT
    if _TENTATIVE.search(said) or _CONDITION.match(after):
        return Stance.TENTATIVE
    concludes = _CONCLUDING.search(said)
    elsewhere = not concludes and _OTHER_CASE.search(before)
    if not _WOULD.search(cue):
        return Stance.ASIDE if elsewhere else Stance.FIRM
    if elsewhere or _CIRCUMSTANCE.match(after):
        return Stance.TENTATIVE
    return Stance.HEDGED if concludes else Stance.ASIDE
