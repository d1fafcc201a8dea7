"""What an output path remembers of restricted data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from medgauge.results.layout import AUDIT, EARLIER, RESTRICTED, RUN
from medgauge.results.reading import read_object, read_summaries
from medgauge.results.types import Result


@dataclass(frozen=True)
class Restriction:
    flagged: bool
    """Whether a command with --restricted has written here."""
    names: frozenset[str]
    """Of the restricted benchmarks, case-folded. A name covers its variants and stress tests."""

    def covers(self, benchmark: str) -> bool:
        return benchmark.casefold() in self.names


UNRESTRICTED = Restriction(flagged=False, names=frozenset())


def restriction_of(*outputs: Path) -> Restriction:
    """Release 0.1.0 kept no list, so there the results and the audits must tell."""
    flagged, names = False, set[str]()
    for output in outputs:
        if (output / RESTRICTED).exists():
            noted = read_object(output / RESTRICTED)
            flagged |= noted.get("flagged") is not False  # A damaged file lifts nothing.
            if isinstance(listed := noted.get("benchmarks"), list):
                names.update(map(str, listed))
        for run in map(read_object, _run_files(output)):
            if isinstance(about := run.get("benchmark"), dict) and about.get("restricted"):
                names.add(str(about.get("name")))
                settings = run.get("settings")
                flagged |= isinstance(settings, dict) and bool(settings.get("restricted"))
        audits = map(read_object, output.glob(f"{AUDIT}/*.json"))
        names.update(str(audit.get("benchmark")) for audit in audits if audit.get("restricted"))
    return Restriction(flagged, frozenset(name.casefold() for name in names))


def results_in(output: Path) -> dict[str, Result]:
    """Without their rows, and restricted wherever the output path remembers so."""
    return marked(read_summaries(output), restriction_of(output))


def _output_of(folder: Path) -> Path:
    """The output path of a result folder, which may be an earlier one."""
    folder = folder.resolve()
    return folder.parent.parent.parent if folder.parent.name == EARLIER else folder.parent


def marked(results: Mapping[str, Result], restriction: Restriction) -> dict[str, Result]:
    """Also those that were made before their data was restricted."""
    return {
        name: _as_restricted(result)
        if restriction.covers(result.run["benchmark"]["name"])
        else result
        for name, result in results.items()
    }


def restriction_among(results: Iterable[Result]) -> Restriction:
    """One run's --restricted covers the same benchmark in every run that it is compared with."""
    results = list(results)
    known = restriction_of(*{_output_of(result.folder) for result in results})
    own = {r.run["benchmark"]["name"].casefold() for r in results if r.is_restricted}
    return replace(known, names=known.names | own)


def result_folders(output: Path) -> list[Path]:
    """The earlier ones too."""
    return [file.parent for file in _run_files(output)]


def _run_files(output: Path) -> Iterator[Path]:
    yield from output.glob(f"*/{RUN}")
    yield from output.glob(f"*/{EARLIER}/*/{RUN}")


def _as_restricted(result: Result) -> Result:
    run = result.run.copy()
    run["benchmark"] = run["benchmark"] | {"restricted": True}
    return replace(result, run=run)
