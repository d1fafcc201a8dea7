"""Another item for an item, the same on every machine and for every selection."""

from collections.abc import Iterator, Sequence
from itertools import chain

from medgauge.utils.io.hashing import digest
from medgauge.utils.types.samples import Sample

RANDOM_DRAWS = 30


def drawn_for(sample: Sample, pool: Sequence[Sample], seed: int) -> Iterator[Sample]:
    """Items of other groups: first at random, then all of them, so that none is missed."""
    draws = (int(digest([seed, sample.id, n])[:12], 16) for n in range(RANDOM_DRAWS))
    for other in chain((pool[draw % len(pool)] for draw in draws), pool):
        if other.id != sample.id and not (sample.group and other.group == sample.group):
            yield other
