"""Options that a table gives as the right answer and some wrong ones, as GPQA's does."""

import re
from collections.abc import Sequence
from hashlib import sha256
from string import ascii_uppercase

from medgauge.benchmarks.tables.cells import is_blank, text_of, unpacked
from medgauge.benchmarks.tables.gold import Gold
from medgauge.utils.errors import DataError

LIKE_DISTRACTORS = re.compile(
    r"(?:(?:incorrect|wrong|false)(?:answer|option|choice)|distract[oe]r|foil)s?(?:\d\d?|[a-j])?"
    r"|(?:incorrect|wrong)\d\d?|(?:错误答案|错误选项|干扰项)\d?"
)


def mixed(
    question: str, answer: str, cells: Sequence[object]
) -> tuple[dict[str, str], Gold | None]:
    """The options by letter. Their order follows from the texts, and not from which is right."""
    values = [unpacked(cell) for cell in cells if not is_blank(cell)]
    if len(cells) == 1 and values and not isinstance(values[0], list):
        raise DataError(
            'the wrong answers are no list. Write them as ["one", "two"] or in a column each, or '
            "ask without options with --columns options="
        )
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if not (wrong := {text_of(item, "a wrong answer") for item in items} - {""}):
        return {}, None
    if answer in wrong:
        raise DataError(f"the answer {answer[:60]!r} is also among the wrong answers")
    if len(wrong) >= len(ascii_uppercase):
        raise DataError(f"there are {len(wrong) + 1} options, and only 26 letters")
    texts = sorted([answer, *wrong], key=lambda x: sha256(f"{question}\n{x}".encode()).digest())
    gold = Gold(answer, ascii_uppercase[texts.index(answer)], True, "", False, (), len(texts))
    return dict(zip(ascii_uppercase, texts, strict=False)), gold
