"""How well scores rank positive rows above negative ones, in all and without each cluster.

`positive` and `negative` are each row's weight in that class, so a row with neither is left out.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from medgauge.metrics.scores import MAX_FOLDS, cluster_of
from medgauge.utils.types import Record

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from medgauge.metrics.stats.intervals import Array

    Numbers = NDArray[np.intp]

NOTHING = 1e-9
"""A sum of weights below this is what rounding leaves of zero."""


def weights_and_clusters(rows: Sequence[Record]) -> tuple[Array, Numbers]:
    """An item weighs the same however many of its repeats there are."""
    import numpy as np

    repeats, homes = Counter(row["id"] for row in rows), list(map(cluster_of, rows))
    numbers = {name: n for n, name in enumerate(sorted(set(homes)))}
    weights = np.array([1 / repeats[row["id"]] for row in rows])
    return weights, np.array([numbers[home] for home in homes], dtype=np.intp)


def sums(weights: Array, clusters: Numbers) -> Array:
    """The sum in all, and then without each cluster."""
    import numpy as np

    each = np.bincount(clusters, weights)
    rests: Array = each.sum() - np.append(0, each)
    return rests


def quotients(above: Array, below: Array) -> Array:
    """NaN where there is nothing to divide by."""
    import numpy as np

    return np.clip(above / np.where(below > NOTHING, below, np.nan), 0.0, 1.0)


def telling_clusters(clusters: Numbers, *classes: Array) -> int:
    """Rows of the commoner class cannot make up for the lack of the other."""
    import numpy as np

    return max(min(int(np.count_nonzero(np.bincount(clusters, each))) for each in classes), 1)


def auroc(scores: Array, positive: Array, negative: Array, clusters: Numbers) -> Array:
    """Without a cluster, the pairs go that have a row in it. So one sort serves them all."""
    import numpy as np

    rank = np.unique(scores, return_inverse=True)[1]
    wins = positive * _below(rank, negative)
    losses = negative * _below(rank.max() - rank, positive)
    negatives = np.bincount(clusters, negative)
    # Ranked cluster by cluster, a row also has all the earlier clusters below it.
    by_cluster = np.unique(rank + clusters * len(rank), return_inverse=True)[1]
    within = positive * (_below(by_cluster, negative) - (negatives.cumsum() - negatives)[clusters])
    won = wins.sum() - np.append(0, np.bincount(clusters, wins + losses - within))
    return quotients(won, sums(positive, clusters) * sums(negative, clusters))


def _below(ranks: Numbers, weights: Array) -> Array:
    """For each row, the weight of the lower ranks and half that of its own."""
    import numpy as np

    at = np.bincount(ranks, weights)
    below: Array = (at.cumsum() - at / 2)[ranks]
    return below


def average_precision(scores: Array, positive: Array, negative: Array, clusters: Numbers) -> Array:
    """It has no closed form without a cluster, so many clusters are left out in folds."""
    import numpy as np

    thresholds = np.unique(-scores[positive > 0])
    folds, steps = min(int(clusters.max()) + 1, MAX_FOLDS), len(thresholds) + 1
    cells = clusters % folds * steps + np.searchsorted(thresholds, -scores)

    def by_step(weights: Array) -> Array:
        each = np.bincount(cells, weights, folds * steps).reshape(folds, steps)[:, :-1]
        total = each.sum(axis=0)
        return np.vstack([total, total - each])

    found, called = by_step(positive), by_step(positive + negative)
    precision = found.cumsum(axis=1) / np.maximum(called.cumsum(axis=1), NOTHING)
    return quotients((found * precision).sum(axis=1), found.sum(axis=1))


def roc_curve(scores: Array, positive: Array, negative: Array) -> tuple[Array, Array, Array]:
    """Falling thresholds, and the shares of the negatives and the positives that reach each."""
    import numpy as np

    known = positive + negative > 0
    thresholds, step = np.unique(-scores[known], return_inverse=True)
    false, true = (np.bincount(step, each[known]).cumsum() for each in (negative, positive))
    return -thresholds, false / false[-1], true / true[-1]
