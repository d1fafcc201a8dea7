"""Which benchmarks of a command can be audited, and with which cases."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from medgauge.analysis.judge_audit.cases import (
    PROBES,
    AgainstGold,
    Subject,
    annotated_cases,
    marked_cases,
    probe_cases,
)
from medgauge.benchmarks.kinds.base import Benchmark, MarksAnswers
from medgauge.benchmarks.kinds.judged.cases import ChecksClaims
from medgauge.config.settings import Settings
from medgauge.planning.datasets import check_ids, check_names
from medgauge.planning.loading import load
from medgauge.planning.selection import select
from medgauge.utils.errors import SettingsError

log = logging.getLogger(__name__)


def subjects_of(
    benchmarks: list[Benchmark], settings: Settings, verdicts: str | None
) -> list[Subject]:
    found = {benchmark: _subject(benchmark, settings, verdicts) for benchmark in benchmarks}
    subjects = [subject for subject in found.values() if subject]
    skipped = ", ".join(benchmark.name for benchmark, subject in found.items() if not subject)
    why = f"{skipped}: no judge marks its items against a gold, a criterion or a statement."
    if not subjects:
        raise SettingsError(f"There is nothing to audit in {why} Choose another benchmark.")
    datasets = [subject.dataset for subject in subjects]
    check_ids(datasets, settings)
    check_names(datasets)
    if skipped:
        log.info("Skipped %s", why)
    return [subject for subject in subjects if subject.cases]


def _subject(benchmark: Benchmark, settings: Settings, verdicts: str | None) -> Subject | None:
    if verdicts and len(settings.eval_datasets) > 1:
        raise SettingsError("--verdicts belongs to one benchmark. Name only that one.")
    short = benchmark if isinstance(benchmark, MarksAnswers) else None
    kind = AgainstGold(short) if short else benchmark
    if not isinstance(kind, ChecksClaims):
        return None
    with tempfile.TemporaryDirectory(prefix="medgauge-") as scratch:
        whole = load(benchmark, settings.datasets_path or "hf", Path(scratch))
    # A judge sees no image, so an audit runs without the files.
    pool = [replace(s, images=()) for s in whole.samples if not short or short.is_judged(s)]
    if not pool:
        return None
    dataset = select(replace(whole, samples=pool), settings)
    cases = probe_cases(kind, dataset.samples, pool, settings.seed)
    probes = PROBES if short else list(dict.fromkeys(case.probe for case in cases))
    warnings = [f"Partial: {gap}." for gap in dataset.gaps]
    chosen = dataset.samples if len(dataset.samples) < len(pool) else None
    annotated, others = annotated_cases(kind, chosen)
    cases += annotated
    if others:
        warnings.append(f"{others} of the annotators' labels are of other items: left out.")
    if verdicts:
        marked, unused = marked_cases(kind, Path(verdicts).expanduser(), whole.samples, pool)
        cases += marked
        if unused:
            warnings.append(f"{unused} rows of --verdicts are unmarked or not free text: left out.")
    return Subject(dataset, kind.decided, probes, cases, warnings)
