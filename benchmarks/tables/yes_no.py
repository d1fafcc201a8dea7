"""Answers that stand for yes and no, as spreadsheets and forms write them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable

from medgauge.benchmarks.tables.cells import loosely
from medgauge.metrics.answers import yes_or_no
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

# Excel saves a boolean in its user's language.
TRUE = "true wahr vrai verdadero verdadeiro vero waar prawda истина ✓ ✔ ○ 〇 √"
FALSE = "false falsch faux falso onwaar fałsz ложь ✗ ✘ ×"
WORDS = dict.fromkeys(TRUE.split(), "yes") | dict.fromkeys(FALSE.split(), "no")
CODES = dict.fromkeys(("y", "t", "1", "1.0"), "yes") | dict.fromkeys(("n", "f", "0", "0.0"), "no")
"""Each of these may also be a chromosome, a sex or a count."""

ASKS_YES_OR_NO = re.compile(
    r"(?:^|[.:!>\n]\s*)(?:is|are|was|were|do|does|did|has|have|had|can|could|should|will|would) "
    r"(?:(?! or )[^.?\n]|\.\d){1,300}\?\s*(?:\([^()]*\))?$",
    re.IGNORECASE,
)
ASKS_FOR_A_VALUE = re.compile(
    r"(?:^|[.:,¿?>\n]\s*)(?:what|which|how|count|calculate|give|state|number of|wie ?viel|welche"
    r"|combien|quel|cu[aá]nt|cu[aá]l|qu[aá]nt|qual\b|qual[ei]\b|сколько|как[аои]|כמה|كم\b)"
    r"|how many|多少|几|幾|哪|いくつ|何[個本つ回]|몇|कितन",
    re.IGNORECASE,
)


def all_yes_or_no(answers: Iterable[str]) -> bool:
    """Whether a table's answers without options hold nothing else."""
    return all(x in WORDS or x in CODES or yes_or_no(x) for x in map(loosely, answers))


def as_yes_or_no(answer: str, question: str, *, usual: bool) -> str:
    """The answer, as `yes` or `no` if it stands for one. `usual` is from `all_yes_or_no`."""
    if len(answer) > 12:
        return answer
    if (word := loosely(answer)) not in CODES:
        return WORDS.get(word, answer)
    end = question[-400:]
    is_code = ASKS_YES_OR_NO.search(end) or (usual and not ASKS_FOR_A_VALUE.search(end))
    return CODES[word] if is_code else answer


def mention_a_third_answer(file: str, answers: Iterable[str]) -> None:
    """Beside `maybe`, a prompt that asks for yes or no tells the model that the gold is one."""
    counts: Counter[str] = Counter()
    for answer, count in Counter(answers).items():
        counts[loosely(answer)] += count
    if len(counts) != 3:
        return
    others = [answer for answer in counts if not yes_or_no(answer)]
    if len(others) == 1 and counts[others[0]] > 1:
        said = (
            f"{file} has one answer beside yes and no, and only the yes/no rows are told what "
            "they may reply. Give every row the three as options."
        )
        log.warning(Shareable(said, f" The third is {others[0][:60]!r}."))
