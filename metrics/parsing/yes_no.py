"""Reads yes or no: a word of the language tables, or an English or Chinese sentence."""

import re
from functools import cache, partial

from medgauge.metrics.parsing.compare import HAN, normalise
from medgauge.metrics.parsing.languages.clauses import foreign, is_hearsay
from medgauge.metrics.parsing.languages.cues import alternative, second_thoughts
from medgauge.metrics.parsing.reply import Reading, fold, one_punctuation, plain
from medgauge.metrics.parsing.run_on import own_answer
from medgauge.metrics.parsing.stance import lead_up
from medgauge.metrics.parsing.statements import (
    ADVERBS,
    CLOSERS,
    DECORATION,
    OPENERS,
    Pick,
    Statement,
    declined,
    is_finished,
    nothing,
    stated,
)

_LEAD = rf"[{DECORATION}❌{OPENERS}-]{{0,8}}"
_STANDS_ALONE = r"(?= ?(?:\Z|[^\w /-]|- )| (?:because|since|as|but|based)\b)"
_ABOUT_ITSELF = (
    r"i(?: can (?:help|assist)|(?: can't| cannot| don't| do not|(?:'m| am) (?:unable|not able) to)"
    r" (?:determine|tell|answer|help|(?:see|view) (?:\w+ )?images?))\b"
)
_ENGLISH = re.compile(
    rf"""{_LEAD} (?-x:{ADVERBS}(?:an? (?:clear |definite )?|[A-C][.)] )?) ["']?
    (?: (?P<both> (?:yes|no) ["']? (?:\ ?/\ ?|,?\ (?:or|and)\ |\n) ["']?
                  (?:yes|no)(?-x:{_STANDS_ALONE})
                | (?:maybe|uncertain)(?-x:{_STANDS_ALONE})
                | (?:yes|no) (?=,?\ if\b[^.\n]{{0,200}}\b(?:yes|no),?\ (?:if|otherwise)\b)
                | (?:yes|no) (?=[,.]\ (?-x:{_ABOUT_ITSELF})) )
      | (?P<yes> yes\b | (?:yeah|yep|true)(?-x:{_STANDS_ALONE}) )
      # "No nodule is seen" answers yes to "Is the lung normal?".
      | (?:no|nope|false) (?: (?-x:{_STANDS_ALONE}) | (?=\ (?:it|there|the|this|they|i|not)\b) )
    )""",
    re.I | re.X,
)
_CLAUSE = re.compile(rf"{_LEAD}([{HAN}][{HAN}A-Za-z\d]{{0,60}}+)(?![\w?/])")
_CONCLUDES = (
    r"\n|[.。?] ?|\b(?i:so|therefore|thus|hence|conclusion|say|overall)[,:]? |(?:所以|因此),?"
)
_AFTER_AN_ASIDE = re.compile(
    r"(?:based on|according to|from|in|looking at|根据)[^,.\n]{1,80},", re.I
)
_SENTENCE_OVER = re.compile(rf"[ .!。{CLOSERS}]*+\s*+\Z")

_NOT = r"(?:并?不|没有?|并?未|无(?!法))"
_VERB = r"(?:是|有|对|包含|包括|含有|存在|可以|能|会|属于|可见|需要)"
_BARE_VERB = re.compile(rf"(?P<no>否|无|不|没|未见|{_NOT}{_VERB})的?|{_VERB}[的啊]?")
_ASKS = re.compile(r"是否|是不是|有没有|有无|能否|吗|(.)不(?=\1)")
_IS_NORMAL = {"正常": True, "健康": True, "不正常": False, "不健康": False, "异常": False}

# These three read normalised text, which has no articles.
_SIGNS_OF = r"(?:any )?(?:(?:evidence|signs?) of )?"
_IMAGE = r"(?:this )?(?:\w+ ){0,3}?(?:image|picture|scan|ray)"
_ASKS_IF_PRESENT = re.compile(
    rf"(?:(?:is|are) there|does {_IMAGE} (?:show|contain)|(?:is|are)(?=.* present\b))"
    rf" {_SIGNS_OF}(?:a )?(.+?)(?: present| seen| visible)?(?: (?:in|on) {_IMAGE})?"
)


def yes_or_no(gold: str, question: str = "") -> str | None:
    """Return "yes" or "no" if the gold is nothing but a word for one of them.

    Chinese answers by repeating the question's verb or adjective, so the question helps.
    """
    word = fold(gold).strip(" \t\r\n.。!").lower()
    return word if word in ("yes", "no") else _chinese_word(word, fold(question))


def read_yes_no(reply: str, *, question: str = "", cut_off: bool = False) -> Reading:
    """Return "yes" or "no". With `cut_off`, only a finished statement counts."""
    if not cut_off and len(reply) <= 4 and (word := reply.rstrip(".").lower()) in ("yes", "no"):
        return Reading(word, "opening")
    text, cut_off = own_answer(reply, cut_off, [question])
    text = one_punctuation(plain(text))
    question = fold(question[-500:])
    parse = partial(_after_cue, question)
    conclude = partial(_closing, question)
    opening = partial(_opening, question, cut_off=cut_off)
    if reading := stated(text, parse, cut_off, opening, conclude, any_language=True):
        return reading
    if not cut_off and (statement := conclude(text) or _echo(question, text)):
        return Reading(statement.pick.value, statement.rule)
    return nothing(text, cut_off)


def _after_cue(question: str, text: str, place: int, _rule: str) -> Pick | None:
    return _parse(question, text, place) or declined(text, place)


def _parse(question: str, text: str, place: int) -> Pick | None:
    pick = _word(question, text, place)
    gap = pick and alternative().match(text, pick.end + text.startswith(" ", pick.end))
    other = _word(question, text, gap.end()) if gap else None
    if pick and other and other.value != pick.value:
        return Pick(None, other.end, "declined")
    return pick


def _word(question: str, text: str, place: int) -> Pick | None:
    if word := _ENGLISH.match(text, place):
        if word["both"]:
            return Pick(None, word.end(), "declined")
        return Pick("yes" if word["yes"] else "no", word.end())
    if clause := _CLAUSE.match(text, place):
        value = _chinese_word(clause[1], question) or _chinese_sentence(clause[1], question)
        if value:
            return Pick(value, clause.end())
    if word := _in_any_language().match(text, place):
        return Pick("yes" if word["yes"] else "no", word.end())
    return None


@cache
def _in_any_language() -> re.Pattern[str]:
    yes, no, link, but = (foreign(kind).pattern for kind in ("yes", "no", "is", "but"))
    either = rf"{yes}|{no}"
    return re.compile(
        rf"{_LEAD}¡?(?:(?P<yes>{yes})|{no})(?: ?{link}(?![^.!。\n]))?"
        rf"(?!:| \?)(?:{_STANDS_ALONE}|(?= {but}))"
        rf"(?![,、]? ?{foreign('or', 'and').pattern} ?(?:{either}){_STANDS_ALONE})"
    )


@cache
def _conclusion() -> re.Pattern[str]:
    """Where the verb comes last, as in Hindi, the answer follows the bare noun."""
    return re.compile(rf"{_CONCLUDES}|{foreign('so', 'answer').pattern}[,、:]? ?")


def _opening(question: str, text: str, cut_off: bool) -> Statement | None:
    pick = _parse(question, text, 0)
    if not pick and (aside := _AFTER_AN_ASIDE.match(text)):
        pick = _parse(question, text, aside.end())
    if not pick or text.startswith("?", pick.end):
        return None
    # "Yes," is already a whole answer, but "No" may be about to become "Nodules".
    if cut_off and not text.startswith(",", pick.end) and not is_finished(text, pick.end):
        return None
    return Statement("opening", pick)


def _closing(question: str, text: str) -> Statement | None:
    """Read a yes or no that starts one of the last sentences, if none of them says otherwise."""
    starts = [
        found.end()
        for found in _conclusion().finditer(text, max(0, len(text) - 600))
        if not is_hearsay(lead_up(text, found.end()), "")
    ]
    if len(text) <= 600 and (doubt := second_thoughts(text)) and not doubt.start():
        starts.insert(0, doubt.end() + text.startswith(",", doubt.end()))  # "Actually, no."
    picks = [
        pick
        for start in starts
        if (pick := _parse(question, text, start)) and not text.startswith("?", pick.end)
    ]
    # A reply that questions itself step by step answers those steps too.
    if len({pick.value for pick in picks}) != 1 or not picks[-1].value:
        return None
    if "?" in text and not _SENTENCE_OVER.match(text, picks[-1].end):
        return None
    return Statement("closing", picks[-1])


def _echo(question: str, text: str) -> Statement | None:
    """Read "There is no X" or "There is an X" in reply to "Is there an X?"."""
    asked = _ASKS_IF_PRESENT.fullmatch(normalise(question))
    said = asked and re.match(
        rf"(?:(?:according to|based on|in) {_IMAGE} )?(?:there (?:is|are) (no )?|(no ))"
        rf"{_SIGNS_OF}{re.escape(asked[1])}\b",
        normalise(text[:300]),
    )
    if not said or re.search(r"\b(?:but|however),? there (?:is|are) (?!no)", text[:300], re.I):
        return None
    return Statement("echo", Pick("no" if said[1] or said[2] else "yes", len(text)))


def _chinese_word(word: str, question: str) -> str | None:
    if found := _BARE_VERB.fullmatch(word):
        return "no" if found["no"] else "yes"
    if "还是" in question or (question and not _ASKS.search(question)):
        return None
    is_normal = _IS_NORMAL.get(word.removesuffix("的"))
    if is_normal is not None:
        asked = re.findall("|".join(_IS_NORMAL), question or "正常")
        return ("yes" if _IS_NORMAL[asked[-1]] == is_normal else "no") if asked else None
    # Any other predicate, as in 心脏增大吗 answered by 增大 or 不增大.
    predicate = re.sub(f"^{_NOT}", "", word)
    if not 0 < len(predicate) <= 3:
        return None
    ends_question = f"{predicate}吗" in question and not re.search(_VERB, question)
    if ends_question or re.search(rf"是否{re.escape(predicate)}\??$", question):
        return "yes" if predicate == word else "no"
    return None


def _chinese_sentence(clause: str, question: str) -> str | None:
    """Read a clause that repeats the question's words, with or without a negation."""
    if not _ASKS.search(question):
        return None
    claim = _ASKS.sub("", question.replace("有没有", "有").replace("是不是", "是"))
    affirmed = re.sub(r"不|没|未", "", clause, count=1)
    if re.search(r"不|没|未", claim) or len(affirmed) < 3:
        return None
    starts_at_verb = re.match(_VERB, affirmed) and affirmed in claim
    if starts_at_verb or claim.rstrip("? ") == affirmed:
        return "yes" if affirmed == clause else "no"
    return None
