"""Puts an audit's cases to a judge, through the one loop and the call store."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from medgauge.analysis.judge_audit.cases import Case
from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.questions import Questions
from medgauge.calls.conversation import Caller
from medgauge.cli import terminal
from medgauge.metrics.scores import Metric
from medgauge.running import loop
from medgauge.utils.types import Chat, Outcome, Record, Replies, Reply, Sampling
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample


class _Scripted(Benchmark):
    """Gives set answers to a benchmark's judge, past the exact match that would spare it some."""

    def __init__(self, benchmark: Questions, cases: Mapping[str, Case]) -> None:
        super().__init__(benchmark.options)
        self.benchmark = benchmark
        self.cases = cases

    def sample(self, row: Row) -> None:
        return None

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        return [Reply(self.cases[sample.id].answer)]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        assert judge is not None
        accepted, reason = await self.benchmark.judged(sample, replies[0].text, judge)
        return Outcome("ok", correct=accepted, details={"judge": reason})

    def metrics(self) -> Mapping[str, Metric]:
        return {}


async def judge_cases(
    name: str, benchmark: Questions, cases: Sequence[Case], judge: Caller, sampling: Sampling
) -> list[Record]:
    """A record for each case, in order. Items keep their ids, so a run's verdicts are reused."""
    rounds: dict[int, dict[str, int]] = defaultdict(dict)
    seen: Counter[str] = Counter()
    for place, case in enumerate(cases):
        rounds[seen[case.sample.id]][case.sample.id] = place
        seen[case.sample.id] += 1
    records: dict[int, Record] = {}
    with terminal.Progress(name, len(cases), [judge.gate], scoring=False) as progress:
        for places in rounds.values():
            batch = {item: cases[place] for item, place in places.items()}
            samples = [case.sample for case in batch.values()]
            job = loop.Job(_Scripted(benchmark, batch), samples, 1, sampling, sampling)
            # The judge stands in for the model too, which is never asked.
            done = await loop.run(job, judge, judge, lambda a: progress.advance(a.record))
            records |= zip(places.values(), done, strict=True)
    return [records[place] for place in range(len(cases))]
