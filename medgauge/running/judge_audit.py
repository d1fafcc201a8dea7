"""Puts an audit's cases to a judge, through the one loop and the call store."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from medgauge.analysis.judge_audit.cases import Subject
from medgauge.analysis.judge_audit.findings import case_row, findings
from medgauge.analysis.judge_audit.types import Audit
from medgauge.benchmarks import Benchmark, Case, Options
from medgauge.calls.caller import Caller
from medgauge.calls.claims import Share
from medgauge.calls.store import CallStore
from medgauge.config.settings import Settings
from medgauge.metrics.scores import Metric
from medgauge.metrics.scoring.jury import majority, reasons
from medgauge.models.api.secrets import public_identity
from medgauge.planning.participants import Participant
from medgauge.planning.sampling import sampling_of
from medgauge.results.layout import AUDIT, CALLS
from medgauge.results.types import FORMAT
from medgauge.running import loop
from medgauge.running.callers import make_callers
from medgauge.running.progress import Progress
from medgauge.utils.io.files import write_json
from medgauge.utils.types import Chat, Outcome, Record, Replies, Reply, Sampling
from medgauge.utils.types.records import JUDGE, MODEL, jurors
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

SECOND = "second_judge"

Verdicts = dict[str, list[Record]]
"""One judge's record of each case, by benchmark."""


class _Scripted(Benchmark):
    """Gives set answers to a benchmark's judge, past the rules that would spare it some."""

    def __init__(self, subject: Subject, cases: Mapping[str, Case]) -> None:
        super().__init__(Options())
        self.subject = subject
        self.cases = cases

    def sample(self, row: Row) -> None:
        return None

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        return [Reply(self.cases[sample.id].answer)]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        assert judge is not None
        accepted, reason = await self.subject.decided(self.cases[sample.id], judge)
        return Outcome("ok", correct=accepted, details={"judge": reason})

    def metrics(self) -> Mapping[str, Metric]:
        return {}


async def _judge_cases(
    subject: Subject, judge: Caller, sampling: Sampling, progress: Progress
) -> list[Record]:
    """A record for each case, in order. Items keep their ids, so a run's verdicts are reused."""
    cases = subject.cases
    rounds: dict[int, dict[str, int]] = defaultdict(dict)
    seen: Counter[str] = Counter()
    for place, case in enumerate(cases):
        rounds[seen[case.sample.id]][case.sample.id] = place
        seen[case.sample.id] += 1
    records: dict[int, Record] = {}
    # The judge stands in for the model too, which is never asked.
    callers, samplings = {MODEL: judge, JUDGE: judge}, {MODEL: sampling, JUDGE: sampling}
    share = Share(subject.dataset.name)
    with progress(subject.dataset.name, len(cases), [judge.limiter], scoring=False) as advance:
        for places in rounds.values():
            batch = {item: cases[place] for item, place in places.items()}
            samples = [case.sample for case in batch.values()]
            job = loop.Job(_Scripted(subject, batch), samples, 1, samplings, share=share)
            done = await loop.run(job, callers, lambda attempt: advance(attempt.record))
            records |= zip(places.values(), done.records, strict=True)
    return [records[place] for place in range(len(cases))]


async def ask_judges(
    judges: Mapping[str, Participant],
    subjects: Sequence[Subject],
    settings: Settings,
    output: Path,
    progress: Progress,
) -> tuple[dict[str, Verdicts], int, bool]:
    """Each judge's verdicts, the calls made, and whether a rerun may get more verdicts.

    Two local judges never share the memory.
    """
    store = CallStore(output / CALLS)
    verdicts: dict[str, Verdicts] = {}
    calls, rerun_may_help = 0, False
    for role, judge in judges.items():
        caller = replace(make_callers({JUDGE: judge}, store)[JUDGE], replay_only=settings.dry_run)
        verdicts[role] = {}
        try:
            for subject in subjects:
                sampling = sampling_of(JUDGE, judge, subject.dataset.benchmark, settings)
                records = await _judge_cases(subject, caller, sampling, progress)
                verdicts[role][subject.dataset.name] = records
        finally:
            store.close()
            await judge.model.close()
        calls += caller.calls_made.total()
        rerun_may_help |= caller.limiter.stop.rerun_may_help
    return verdicts, calls, rerun_may_help


def _of_the_jury(votes: Mapping[str, Record]) -> Record:
    """As in a run, the majority decides, and only once every juror has spoken."""
    first, *others = votes.values()
    if failed := next((vote for vote in votes.values() if vote["correct"] is None), None):
        return failed
    if not others:
        return first
    accepted = majority([bool(vote["correct"]) for vote in votes.values()])
    said = reasons({role: vote["judge"] for role, vote in votes.items()})
    return {**first, "correct": accepted, "judge": said}


def save_audit(
    subject: Subject,
    judges: Mapping[str, Participant],
    verdicts: Mapping[str, Verdicts],
    settings: Settings,
    output: Path,
) -> Audit:
    dataset = subject.dataset
    jury = {role: verdicts[role][dataset.name] for role in jurors(judges)}
    votes = zip(*jury.values(), strict=True)
    first = [_of_the_jury(dict(zip(jury, each, strict=True))) for each in votes]
    second = [verdicts[SECOND][dataset.name]] if SECOND in verdicts else []
    rows = [case_row(*each) for each in zip(subject.cases, first, *second, strict=True)]
    templates = dict.fromkeys(case.template for case in subject.cases)
    audit = cast(Audit, findings(rows, subject))
    audit |= {
        "format": FORMAT,
        "benchmark": dataset.name,
        "restricted": settings.restricted or dataset.benchmark.restricted,
        "partial": bool(dataset.gaps),
        "data": dataset.provenance,
        "seed": settings.seed,
        "prompt": "\n\n".join(dataset.benchmark.prompts[name] for name in templates),
        "judge": public_identity(judges[JUDGE].model.identity),
        "cases": rows,
    }
    audit["warnings"] += subject.warnings
    if second:
        audit["second_judge"] = public_identity(judges[SECOND].model.identity)
    if len(jury) > 1:
        audit["jurors"] = {
            role: {
                "judge": public_identity(judges[role].model.identity),
                **findings(list(map(case_row, subject.cases, records)), subject),
            }
            for role, records in jury.items()
        }
    path = output / AUDIT / f"{dataset.name}.json"
    # A mistyped key or address must not wipe out a good audit.
    if not path.exists() or any(row["accepted"] is not None for row in rows):
        write_json(path, audit)
    return audit
