"""Which data of a command is restricted, and where that may not go."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from medgauge.benchmarks import Benchmark, Local
from medgauge.config.settings import Settings
from medgauge.models.api.endpoints import is_loopback
from medgauge.models.base import Model
from medgauge.planning.loading import Dataset
from medgauge.results.restriction import Restriction, restriction_of
from medgauge.utils.errors import SettingsError

log = logging.getLogger(__name__)


def restrict(
    benchmarks: Iterable[Benchmark],
    outputs: Sequence[Path],
    *,
    flag: bool,
    own_examples: bool = False,
) -> Restriction:
    """Sets `restricted` on those that the flag or the folders' past covers, and returns them.

    After --restricted, all the user's own data is covered, since a table may come again under
    another name. A published benchmark is covered only if it was restricted itself.
    """
    past, names = restriction_of(*outputs), set()
    for benchmark in dict.fromkeys(benchmarks):
        is_own = own_examples or isinstance(benchmark.source, Local)
        covered = past.covers(benchmark.name) or (past.flagged and is_own)
        if covered and not (flag or benchmark.restricted):
            log.info(
                "%s is treated as restricted, since %s has held restricted data.",
                benchmark.name,
                outputs[0],
            )
        if covered or flag or benchmark.restricted:
            benchmark.restricted = True
            names.add(benchmark.name.casefold())
    return Restriction(flag or past.flagged, frozenset(names))


def check_privacy(settings: Settings, dataset: Dataset, *models: Model) -> None:
    restricted = settings.restricted or dataset.benchmark.restricted
    hosts = [model.remote_host for model in models if model.remote_host]
    hosts += [host for host in dataset.benchmark.hosts if not is_loopback(host)]
    if restricted and hosts and not settings.send_restricted_data:
        raise SettingsError(
            f"{dataset.name} is restricted, and {hosts[0]} is not on this machine. Use a local "
            "model and judge, or add --send_restricted_data True if your agreement allows it."
        )
