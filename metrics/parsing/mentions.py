"""Reads the mentions that a reply marks in a sentence, though it may have altered the sentence."""

import html
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from medgauge.metrics.parsing.reply import fold

Span = tuple[int, int]
"""The first token, and the one after the last."""

RESPELLED = 0.8
"""The likeness at which a word in another's place is that word, as leukemia is leukaemia."""
REPEATED = 0.5
"""The share of the sentence that a reply without marks must repeat to count as an answer."""

_TAG = re.compile(r"<(/?)(?:span|mark)\b[^<>]{0,200}>", re.I)
_OTHER_MARKUP = re.compile(r"</?(?:html|body|div|p|br|b|i|em|strong)\b ?/?>|```\w*", re.I)
_PIECE = re.compile(r"[^\W_]+|\S")
_NONE = re.compile(
    r"\W*+(?:none\b|no \w|there (?:is|are) no\b)|.{0,40}\bnot? (?:contain|mention)", re.I
)


class Mentions(NamedTuple):
    spans: list[Span]
    strays: list[str]
    """Marked texts that are no run of the sentence's tokens."""


def read_mentions(reply: str, tokens: Sequence[str], *, cut_off: bool = False) -> Mentions | None:
    """None for a reply that marks nothing, and neither repeats the sentence nor says so."""
    pieces = [(piece, place) for place, token in enumerate(tokens) for piece in _pieces(token)]
    source, owners = [piece for piece, _ in pieces], [place for _, place in pieces]
    said, marked = _marked(_marked_lines(fold(reply)), cut_off)
    places = _aligned(said, source)
    if not marked:
        is_answer = len(places) >= REPEATED * len(source) or _NONE.match(reply)
        return Mentions([], []) if is_answer and not cut_off else None

    def in_tokens(run: Sequence[int | None]) -> Span | None:
        first, last = run[0], run[-1]
        if first is None or last is None or list(run) != list(range(first, last + 1)):
            return None
        is_whole = owners[first : last + 1] == [
            o for o in owners if owners[first] <= o <= owners[last]
        ]
        return (owners[first], owners[last] + 1) if is_whole else None

    direct = [in_tokens([places.get(place) for place in range(*mark)]) for mark in marked]
    spans, strays = set(filter(None, direct)), set()
    for (start, end), span in zip(marked, direct, strict=True):
        if span:
            continue
        # A mention that was moved, or listed apart, is the first of its kind that is still free.
        words, size = said[start:end], end - start
        runs = (
            range(at, at + size) for at in range(len(source)) if source[at : at + size] == words
        )
        if same := list(filter(None, map(in_tokens, runs))):
            spans.add(next((each for each in same if each not in spans), same[0]))
        else:
            strays.add(" ".join(words))
    return Mentions(sorted(spans), sorted(strays))


def _pieces(text: str) -> list[str]:
    """Words and signs, so that "T-cell" and "T - cell" are alike."""
    return _PIECE.findall(fold(text).casefold())


def _marked_lines(reply: str) -> str:
    """Without the lines before the first mark, which may hold the sentence unmarked."""
    first = _TAG.search(reply)
    return reply[reply.rfind("\n", 0, first.start()) + 1 :] if first else reply


def _marked(reply: str, cut_off: bool) -> tuple[list[str], list[Span]]:
    """The reply's pieces, and the runs of them that are marked. Of nested marks, the outer."""
    said: list[str] = []
    marked: list[Span] = []
    depth = start = 0
    parts = _TAG.split(_OTHER_MARKUP.sub(" ", reply))
    for text, slash in zip(parts[::2], [*parts[1::2], None], strict=True):
        said += _pieces(html.unescape(text))
        if slash == "":
            start, depth = start if depth else len(said), depth + 1
        elif depth and (slash or not cut_off):
            depth = depth - 1 if slash else 0
            if not depth and len(said) > start:
                marked.append((start, len(said)))
    return said, marked


def _aligned(said: Sequence[str], source: Sequence[str]) -> dict[int, int]:
    """For each piece of the reply that stands for one of the sentence, that one's place."""
    # A model in a loop would take quadratic time, and has given its answer by then.
    said = said[: 4 * len(source) + 200]
    places = {}
    for change, a, a_end, b, b_end in SequenceMatcher(None, said, source, False).get_opcodes():
        if a_end - a == b_end - b:
            for own, theirs in zip(range(a, a_end), range(b, b_end), strict=True):
                likeness = SequenceMatcher(None, said[own], source[theirs])
                if change == "equal" or likeness.ratio() >= RESPELLED:
                    places[own] = theirs
    return places
