"""How a reply announces its answer, built from the words of the language tables."""

import re
from functools import cache

from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.languages.clauses import clause_before, denies, foreign, has_only
from medgauge.metrics.parsing.stance import Stance


@cache
def cue() -> re.Pattern[str]:
    """Finds "Respuesta:", "Die richtige Antwort ist" and "Je choisis", up to the answer."""
    answer, right, link = (foreign(kind).pattern for kind in ("answer", "right", "is"))
    option, article = pattern("option").pattern, foreign("the").pattern
    noun = rf"(?:{answer}|{right}(?: ?{option})?|{option}(?= {right}))(?: (?:{right}|final))?"
    return re.compile(
        rf"(?:{noun}(?:(?P<label>[\]】]? ?[:=]|[\]】])|(?P<phrase> ?{link}[,、]?(?: ?:)?| ?[—-] ))"
        rf"|(?P<choosing>{foreign('choose').pattern}:?))"
        rf"(?: (?=[a-z]){article}(?= [\w(\"']))?"
    )


@cache
def second_thoughts() -> re.Pattern[str]:
    """Finds "Nein," or "Espera," at the start of a sentence."""
    return re.compile(rf"(?:^|(?<=[.!?] )|(?<=。)){foreign('wait', 'no').pattern}[,、:.!]", re.M)


def weight(sentence: str, announcing: str) -> Stance:
    """Weigh a cue by the words of its sentence that come before it."""
    clause = clause_before(sentence, len(sentence)) + announcing
    if denies(clause) or pattern("other").search(clause):
        return Stance.NOT_MEANT
    if pattern("if").search(sentence):
        return Stance.TENTATIVE
    # The tables cannot tell "For this man" from "In children", so neither replaces an answer.
    is_bare = has_only(sentence, "the", "right", "but", "wait", "no")
    return Stance.FIRM if is_bare else Stance.ASIDE
