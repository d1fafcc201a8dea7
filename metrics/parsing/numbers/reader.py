"""Reads the one value that a reply gives as its result. A range or a sum is no result."""

import re
from dataclasses import dataclass

from medgauge.metrics.parsing.languages.cues import second_thoughts
from medgauge.metrics.parsing.numbers.values import Found, Notation, find
from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, Reading, plain
from medgauge.metrics.parsing.run_on import own_answer
from medgauge.metrics.parsing.statements import Pick, Statement, declined, nothing, stated
from medgauge.metrics.scoring.open_answers.quantities import in_digits

LONGEST_STATEMENT = 400
LAST_SENTENCES = 60
MOST_UNIT_WORDS = 4
MOST_CLOSING_WORDS = 2

# What `plain` would turn into other digits: 2**3 into 23, and 1\,500 into two numbers.
_SPELLINGS = [
    (re.compile(r"(?<=\d)\*\*(?=\d)"), "^"),
    (re.compile(r"(?<=\d)(?:\\,|[\u2009\u202f\xa0])(?=\d{3}(?!\d))"), ""),
    (re.compile(r"(?<=\d)\{,\}(?=\d)"), ","),
    (re.compile(r" \* "), " × "),
    (re.compile(r"\\approx"), "≈"),
    (re.compile(r"\\cdot"), "×"),
]
_FILLER = (
    rf"""(?:[\s(\[{{"'~≈+:#•{BOX}{TAG}]|-\ |约|\b(?:about|approximately|approx\.?|around|roughly"""
    r"|exactly|therefore|thus|then|a|an|on|equal\ to|(?:calculated|estimated)\ (?:to\ be|as|at))"
    r"(?![a-z]))*+"
)
_BARE = re.compile(_FILLER, re.I | re.X)
_LED = re.compile(
    rf"""(?: \b(?:is|are|be|was|equals|gives?|get|yields|scores|comes\ (?:out\ )?to
                 |(?:score|total|result|value)\ of)\b | [=≈:是为] | -> | → ) {_FILLER} \Z""",
    re.I | re.X,
)
_NOT_A_RESULT = re.compile(
    r"""
      (?: (?<![-=])> | [<≤≥√] | \d\ ?(?:-|or|to)
        | \b(?: than | at\ (?:least|most) | up\ to | under | over | above | below | between | not
              | sqrt | log | ln | exp ) ) [ =({]*+ \Z
    """,
    re.I | re.X,
)
_OPEN_END = re.compile(
    r"(?: \w+)?,? (?:or|and) (?:more|less|fewer|greater|higher|lower|above|below|later|earlier)\b"
    r"| ?(?:[-+×*/÷^]|x\b) ?[(\[\\]",
    re.I,
)
_ASIDE = re.compile(r"\((?!or\b|maybe\b)[^()]*+\)")
_CLAUSE_END = re.compile(
    r"""
      ; | ,(?!\d|\ (?:-?\d|or\b|and\ \d|maybe|perhaps|possibly)) | \ [-—]\ (?=[a-z])
    | \ or\ (?:approximately|about|roughly)\b
    | \b(?: which | with | because | since | indicating | suggesting | corresponding | for | based
          | using | when | assuming | on | in | at | given | every | rounded | according )\b
    """,
    re.I | re.X,
)
_PREMISE = re.compile(
    r"\W*+(?:(?:therefore|thus|so|hence),? )?(?:since|given|because|with|for|using|based on)\b"
    r".*, (?=[a-z])(?!which|indicating|suggesting)",
    re.I,
)
_ENCLOSED = re.compile(rf"[^{SHUT}]*+(?:{SHUT},? (?:or|to|and) {BOX}[^{SHUT}]*+)*+")
_JSON_VALUE = re.compile(r"""\s*+(?:"[^"]*+|'[^']*+|[(\[{][^)\]}]*+.?|[^,}\n]*+)""")
# A sentence that ends in a colon or a verb has its value on the next line.
_SENTENCE = re.compile(
    r"\s*+(?:[^.!?。\n]|\.(?!\s|\Z)|(?<=approx)\.|(?:(?<=[:=])|(?<=\bis))\n++)++", re.I
)
_CONCLUDES = re.compile(
    r"\A\W*+(?:therefore|thus|so|hence|in (?:summary|conclusion|total)|overall)\b|因此|所以"
    r"|\b(?:final|result|total(?: \S+){0,3} score)\b|\btotal(?: points)? ?(?:[:=]|is\b)",
    re.I,
)
_WORKED = re.compile(r"[\d)] ?[-+×x*/÷] ?[\d(][^=≈]*+[=≈]")
_IN_GENERAL = re.compile(
    r"\b(?:if|normal(?:ly)?|reference|typical(?:ly)?|usual(?:ly)?|threshold|example|range)\b", re.I
)
_REMARK = re.compile(
    r"\b(risk|stage|class|grade|category|mortality)(?: of \w+)? ?(?:is|would be|[:=≈])"
    r"|\b(maximum|minimum)(?: possible)? score\b",
    re.I,
)
"""What a reply goes on to say of its result, unless the question asks for just that."""
_CANNOT = re.compile(
    r"\b(?:cannot|can't|can not|unable|impossible|not possible|n/a|insufficient|not enough"
    r"|(?:do not|don't) (?:know|have)|(?:more|additional) information)\b|无法",
    re.I,
)
_SMALL_WORDS = r"(?:the|an?|of|for|in|on|is|was|using|based|and|to|with|at|by|this|his|her|s)"
_WORD = re.compile(rf"\b(?!{_SMALL_WORDS}\b)[a-z][a-z\d]++")
_NOUN_END = re.compile(rf"\b([a-z][a-z\d]++)(?= ?[?(),]| {_SMALL_WORDS}\b)")


def read_value(
    reply: str, notation: Notation, *, question: str = "", cut_off: bool = False
) -> Reading:
    """Return the stated value, in the spelling of `find`."""
    text, cut_off = own_answer(reply, cut_off, [question])
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    text = plain(text)
    if cut_off:
        text = re.sub(r"(?<=\d)[.,]\Z", "", text)  # Decimals may have been about to follow.
    reader = _Reader(notation, question, cut_off)
    if reading := stated(text, reader.after_cue, cut_off, reader.opening, reader.conclusion):
        return reading
    if not cut_off and (statement := reader.conclusion(text) or reader.only_value(text)):
        return Reading(statement.pick.value, statement.pick.fault or statement.rule)
    return nothing(text, cut_off)


@dataclass(frozen=True)
class _Reader:
    notation: Notation
    question: str
    cut_off: bool

    def after_cue(self, text: str, place: int, rule: str) -> Pick | None:
        is_delimited = rule in ("box", "tag", "json")
        pattern = _JSON_VALUE if rule == "json" else _ENCLOSED if is_delimited else _SENTENCE
        match = pattern.match(text, place, place + LONGEST_STATEMENT)
        pick = self._result(match[0], place, anywhere=is_delimited) if match else None
        return pick or declined(text, place)

    def opening(self, text: str) -> Statement | None:
        """A first line that holds only a value and its unit, unless the reply ends on another."""
        line, line_break, rest = text.lstrip().partition("\n")
        if (self.cut_off and not line_break) or not self._is_bare(line):
            return None
        pick = self._result(line, len(text) - len(text.lstrip()))
        later = self.conclusion(rest, firm=True)
        is_list = self._is_bare(rest.lstrip().partition("\n")[0])
        if not pick or is_list or (later and later.pick.value != pick.value and not self.cut_off):
            return None
        return Statement("bare", pick)

    def conclusion(self, text: str, *, firm: bool = False) -> Statement | None:
        """The last sentence that draws a conclusion, names what was asked for or ends a sum.

        With `firm`, mere working is none, since it may only explain an answer that came first.
        """
        if closing := self._closing(text):
            return closing
        sentences = list(_SENTENCE.finditer(text))[-LAST_SENTENCES:]
        for sentence in reversed(sentences):
            said = sentence[0][-LONGEST_STATEMENT:]
            pick = self._result(said, sentence.end() - len(said))
            if _CANNOT.search(said) or (not pick and second_thoughts(said.lstrip())):
                return None
            if not pick or text[sentence.end() : sentence.end() + 1] == "?":
                continue
            lead = said[: pick.end - sentence.end() + len(said)]
            is_last = sentence is sentences[-1] and re.match(r"\s*+[^-•\d].*[=≈]", said, re.S)
            stands_out = _CONCLUDES.search(lead) or (not firm and (is_last or _WORKED.search(lead)))
            is_a_part = firm and lead.lstrip().startswith(("-", "•"))
            is_named = not is_a_part and self._names_the_asked(lead)
            if (stands_out or is_named) and not self._is_an_aside(lead):
                return Statement("conclusion", pick)
        return None

    def _closing(self, text: str) -> Statement | None:
        """A last line that holds only a value and its unit, and ends no list."""
        above, _, line = text.rstrip().rpartition("\n")
        if (
            self.cut_off
            or not above
            or re.match(r"\s*+[-•] |.*\?", line)
            or not self._is_bare(line)
        ):
            return None
        rest = _ASIDE.sub("", line[self._values(line[:LONGEST_STATEMENT])[0].end :])
        is_list = self._is_bare(above.rstrip().rpartition("\n")[2])
        if is_list or len(rest.split()) > MOST_CLOSING_WORDS or _IN_GENERAL.search(rest):
            return None
        pick = self._result(line, len(above) + 1)
        return Statement("bare", pick) if pick else None

    def _is_an_aside(self, lead: str) -> bool:
        remark = _REMARK.search(lead)
        is_unasked = remark and (remark[1] or remark[2]).lower() not in self.question.lower()
        return bool(is_unasked or _IN_GENERAL.search(lead))

    def only_value(self, text: str) -> Statement | None:
        """In a sentence, a value that the question gave is more likely an echo than a result."""
        found = find(text, self.notation)
        if len({each.value for each in found}) > 1:
            return Statement("only_value", Pick(None, len(text), "several_answers"))
        given = {each.value for each in find(self.question, self.notation)}
        if not found or _CANNOT.search(text):
            return None
        sentence = next(s for s in _SENTENCE.finditer(text) if s.end() > found[0].start)
        said = sentence[0][:LONGEST_STATEMENT]
        if found[0].value in given and not self._is_bare(said):
            return None
        pick = self._result(said, sentence.start(), anywhere=True)
        return Statement("only_value", pick) if pick else None

    def _is_bare(self, line: str) -> bool:
        found = self._values(line[:LONGEST_STATEMENT])
        if not found or not _BARE.fullmatch(line, 0, found[0].start):
            return False
        rest = _ASIDE.sub("", line[found[0].end :])
        return len(rest.split()) <= MOST_UNIT_WORDS and not re.search(r"\. \w|:", rest)

    def _values(self, text: str) -> list[Found]:
        """Words count only where they are all that is said, since prose is full of "one"."""
        found = find(text, self.notation)
        if not found and self.notation.form == "number" and 0 < len(text.split()) <= 3:
            digits = in_digits(text.lower())
            leading = (
                f for f in find(digits, self.notation) if _BARE.fullmatch(digits, 0, f.start)
            )
            if (first := next(leading, None)) and len(find(digits, self.notation)) == 1:
                return [Found(first.value, first.start, len(text))]
        return found

    def _result(self, said: str, offset: int, *, anywhere: bool = False) -> Pick | None:
        """The value that a sentence comes to. With `anywhere`, no verb need lead to it."""
        found = self._values(said)
        start = premise.end() if (premise := _PREMISE.match(said)) else 0
        led = (
            each
            for each in found
            if _BARE.fullmatch(said, 0, each.start) or _LED.search(said, start, each.start)
        )
        if not (value := next(led, found[0] if found and anywhere else None)):
            return None
        # Blanks keep every later value in its place.
        rest = _ASIDE.sub(lambda aside: " " * len(aside[0]), said[value.end :])
        clause = rest[: end.start()] if (end := _CLAUSE_END.search(rest)) else rest
        later = [each for each in found if value.end <= each.start < value.end + len(clause)]
        later = [each for each in later if clause[each.start - value.end] != " "]
        if sign := max(clause.rfind("="), clause.rfind("≈")) + 1:
            after = [each for each in later if each.start >= value.end + sign]
            value, *later = after or [value, *later]
        place = offset + value.end
        if later:
            return Pick(None, offset + later[-1].end, "several_answers")
        if _NOT_A_RESULT.search(said, 0, value.start) or _OPEN_END.match(said, value.end):
            return Pick(None, place, "no_single_value")
        fault = "unclear_date" if self.notation.form == "date" else "other_unit"
        return Pick(value.value, place, "" if value.value else fault)

    def _names_the_asked(self, lead: str) -> bool:
        """Whether "The clearance is 38" ends its subject on a noun of what the question asks."""
        verb = re.search(r"\b(?:is|was|would|will|should|equals)\b|[:=≈]", lead)
        subject = _WORD.findall(_ASIDE.sub("", lead[: verb.start()]).lower()) if verb else []
        text = self.question.lower()
        asked = re.split(r"[.?\n]\s", text[: text.rfind("?") + 1 or None][-LONGEST_STATEMENT:])[-1]
        nouns = set(_NOUN_END.findall(f"{asked.rstrip('.')}?")) - {"patient", "what"}
        return bool(subject) and subject[-1] in nouns | {"score"}
