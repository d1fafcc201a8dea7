"""Which replies that the default token limit cut off are asked for again, and with what limit."""

import zlib

from medgauge.metrics.parsing.reply import addressed, visible
from medgauge.utils.types import Reply

LIMITS = (8192, 32768)
"""Most thinking fits the first, which is also what a model that is caught in a loop then costs."""
LOCAL_PROSE_LIMIT = 1024
"""A small model that rambles seldom ends with an answer, and each token takes local time."""
NEARLY = 0.9
"""A reply with a smaller share of its limit was ended by something else, such as the context."""
TAIL_BYTES = 2000
LOOP_RATIO = 4.0
"""The end of a reply in any language compresses less than this, unless it goes round in a loop."""


def next_limit(reply: Reply, limit: int, *, local: bool, unanswered: bool) -> int | None:
    """None if the reply is to stand.

    A model that thinks needs more room in any case. One that writes at length gets it only if the
    benchmark found no answer in what it wrote, which `unanswered` tells.
    """
    if reply.finish != "length":
        return None
    if local and 0 < reply.completion_tokens < limit:
        return None  # The model's context ended it.
    hides_tokens = _hides_tokens(reply)
    if local and hides_tokens:
        return None  # They are special tokens, since a local engine hides no thinking.
    thinks = hides_tokens or _shows_thinking(reply)
    ended_early = 0 < reply.completion_tokens < NEARLY * limit
    if not thinks and (ended_early or not unanswered):
        return None
    sure_of_one_more = thinks and not local and limit < LIMITS[0]
    if not sure_of_one_more and _loops(reply.reasoning + reply.text):
        return None
    limits = LIMITS if thinks else (LOCAL_PROSE_LIMIT,) if local else LIMITS[:1]
    return next((larger for larger in limits if larger > limit), None)


def _hides_tokens(reply: Reply) -> bool:
    """No token is shorter than a byte."""
    return not reply.reasoning and reply.completion_tokens > len(_bytes(reply.text))


def _shows_thinking(reply: Reply) -> bool:
    text = reply.text
    return bool(reply.reasoning) or visible(text) != text.strip() or not addressed(text, True)


def _loops(text: str) -> bool:
    tail = _bytes(text)[-TAIL_BYTES:]
    return len(tail) > LOOP_RATIO * len(zlib.compress(tail))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
