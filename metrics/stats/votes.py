"""Scores of an item's repeats taken together."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from medgauge.metrics.answers import normalise
from medgauge.metrics.scores import Formula, Mean
from medgauge.utils.types import Record


def vote(record: Record) -> str | None:
    """None for a row that gives no answer."""
    answer = record["prediction"]
    if record["status"] != "ok" or answer is None:
        return None
    return answer if "options" in record else normalise(answer)


def vote_shares(records: Sequence[Record]) -> Iterator[tuple[Record, float]]:
    """Each row that answers, with the share of its item's repeats that give the same answer."""
    repeats = Counter(record["id"] for record in records)
    votes = Counter((record["id"], vote(record)) for record in records)
    for record in records:
        if (answer := vote(record)) is not None:
            yield record, votes[record["id"], answer] / repeats[record["id"]]


def _majority_is_right(repeats: Sequence[Record]) -> bool:
    voters = [record for record in repeats if vote(record) is not None]
    votes = Counter(map(vote, voters))
    # Of equals, `max` takes the first.
    return bool(voters and max(voters, key=lambda record: votes[vote(record)])["correct"])


class OverRepeats(Mean):
    """The share of items whose repeats, in their order, pass a test."""

    of_one_repeat = False

    def __init__(self, passes: Callable[[Sequence[Record]], bool], description: str) -> None:
        super().__init__("passes", description=description)
        self.passes = passes

    def uses(self, record: Record) -> bool:
        return record["correct"] is not None

    def _ordered(self, records: Sequence[Record]) -> list[Record]:
        """An item that lacks a repeat is left out, since fewer are more easily all right."""
        items = [list(rows) for _, rows in groupby(super()._ordered(records), itemgetter("id"))]
        most = max(map(len, items), default=0)
        whole = (rows for rows in items if len(rows) == most)
        return [{**rows[0], "scores": {self.key: float(self.passes(rows))}} for rows in whole]

    def _formula(self) -> Formula | None:
        return None


MAJORITY = {
    "majority_accuracy": OverRepeats(
        _majority_is_right, "The share of items whose most frequent answer is correct."
    )
}
ALL_CORRECT = {
    "all_correct": OverRepeats(
        lambda repeats: all(record["correct"] for record in repeats),
        "The share of items that were answered correctly in every repeat.",
    )
}


def has_repeated_verdicts(records: Sequence[Record]) -> bool:
    return any(record["repeat"] and record["correct"] is not None for record in records)
