"""A whole run: every benchmark of a plan through the loop, and into its files."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from medgauge.analysis.stress import stress_notes, stress_report
from medgauge.calls.conversation import Caller
from medgauge.calls.retries import Gate, Stop
from medgauge.calls.store import CallStore
from medgauge.cli import terminal
from medgauge.config.settings import Settings
from medgauge.metrics.stats.summary import scored
from medgauge.models.base import ModelFunction
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan, make_plan
from medgauge.planning.selection import keep, seeded_order, shard
from medgauge.planning.stress import StressedDataset
from medgauge.render.html import with_thumbnails, write_run_report
from medgauge.render.paper import write_run_paper
from medgauge.results import folders
from medgauge.running import loop
from medgauge.running.dry_run import dry_run
from medgauge.running.margin import half_width, run_to_margin
from medgauge.running.provenance import make_result
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import MedgaugeError
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.types import UNSCORED, Json, Record
from medgauge.utils.types.samples import Sample

CLOSING_SECONDS = 2.0


@dataclass
class Summary:
    metrics: Json = field(default_factory=dict)
    """By benchmark name, for the benchmarks of this run."""
    complete: bool = True
    errors: list[Exception] = field(default_factory=list)
    """What ended a benchmark before it had a score."""
    calls: dict[str, int] = field(default_factory=dict)
    """Those that this run made, by role."""
    last_saved: folders.Result | None = field(default=None, repr=False)
    """Out of the repr, which asyncio takes of what a run returns."""


def run_settings(settings: Settings, function: ModelFunction | None = None) -> Summary:
    turn_off_telemetry()
    summary, output = _plan_and_run(settings, function)
    if not settings.dry_run:
        # The samples and the store are gone by now, so the report's rows take their memory.
        write_run_report(
            output, restricted_too=settings.report_restricted, at_hand=summary.last_saved
        )
        terminal.summary(summary.metrics, summary.calls, output)
    return summary


def _plan_and_run(settings: Settings, function: ModelFunction | None) -> tuple[Summary, Path]:
    with tempfile.TemporaryDirectory(prefix="medgauge-") as scratch:
        plan = make_plan(settings, function, Path(scratch), terminal.say)
        if not settings.dry_run:
            folders.check_writable(plan.output)
        return run_to_end(Evaluation(plan).run()), plan.output


class Evaluation:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.summary = Summary()
        self.store = CallStore(plan.output / folders.CALLS)
        self.stop = Stop(lambda reason: terminal.error(f"Stopping: {reason}"))
        settings = plan.settings
        gate = Gate(plan.model, settings.max_retries, self.stop)
        self.model = Caller("model", gate, self.store, settings.system_prompt)
        self.judge: Caller | None = None
        if plan.judge:
            gate = Gate(plan.judge, settings.max_retries, self.stop)
            self.judge = Caller("judge", gate, self.store)
        self.callers = [caller for caller in (self.model, self.judge) if caller]
        self.seconds = dict.fromkeys((dataset.name for dataset in plan.datasets), 0.0)
        self.last_plain: folders.Result | None = None

    async def run(self) -> Summary:
        if self.plan.settings.dry_run:
            return Summary(await dry_run(self.plan, self.model, self.judge))
        try:
            datasets = self.plan.datasets
            if self.plan.two_passes:
                datasets = await self._first_pass()
            for dataset in datasets:
                await self._guarded(self._evaluate, dataset)
        finally:
            self.store.close()
            for caller in self.callers:
                # After an interrupt, an engine may be deep in a long step.
                with suppress(TimeoutError):
                    await asyncio.wait_for(caller.gate.model.close(), CLOSING_SECONDS)
        self.summary.calls = {caller.role: caller.calls_made for caller in self.callers}
        return self.summary

    async def _first_pass(self) -> list[Dataset]:
        """Get every reply of the model, then free its memory for whatever scores them."""
        judge = self.judge and replace(self.judge, replay_only=self.judge.gate.model.holds_weights)

        async def answer(dataset: Dataset) -> None:
            await self._own_share(dataset, judge, scoring=False)

        answered = [d for d in self.plan.datasets if await self._guarded(answer, d)]
        await self.plan.model.close()
        self.model.replay_only = True
        return answered

    async def _guarded(self, step: Callable[[Dataset], Awaitable[None]], dataset: Dataset) -> bool:
        """One benchmark's failure does not cost the user the others."""
        try:
            await step(dataset)
        except Exception as error:  # noqa: BLE001 - shown now, and the run ends as incomplete
            self.summary.errors.append(error)
            self.summary.complete = False
            expected = isinstance(error, MedgaugeError | OSError)
            terminal.failure(dataset.name, error, with_traceback=not expected)
            return False
        return True

    async def _evaluate(self, dataset: Dataset) -> None:
        if margin := self.plan.settings.margin:
            dataset, records = await self._to_margin(dataset, margin)
        else:
            records = await self._own_share(dataset, self.judge, scoring=True)
        failed = sum(record["status"] in UNSCORED for record in records)
        self.summary.complete &= not failed
        if self.plan.settings.num_chunks > 1:
            done = (
                f"{dataset.name}: this shard scored {len(records) - failed} of {len(records)} rows"
            )
            records, due = await self._all_shards(dataset)
            if due or (failed and self.stop.reason):
                waiting = sum(record["status"] in UNSCORED for record in records)
                terminal.say(f"{done}. {waiting} are still due; the last shard writes the results.")
                return
        result = make_result(self.plan, dataset, records, self.seconds[dataset.name])
        if isinstance(dataset, StressedDataset):
            report = stress_report(dataset, await self._plain_records(dataset.plain), records)
            result.metrics["stress"] = report
            result.metrics["notes"] += stress_notes(report, self.plan.settings.temperature)
        else:
            self.last_plain = result
        output, shown = self.plan.output, self.plan.settings.report_restricted
        self._save(with_thumbnails(output, result, dataset.samples, restricted_too=shown))

    async def _to_margin(self, dataset: Dataset, margin: float) -> tuple[Dataset, list[Record]]:
        async def stage(samples: Sequence[Sample]) -> list[Record]:
            part = replace(dataset, samples=list(samples))
            return await self._own_share(part, self.judge, scoring=True)

        order = seeded_order(dataset.samples, self.plan.settings.seed)
        headline = next(iter(dataset.benchmark.metrics().values()))
        records = await run_to_margin(
            order, headline, margin, stage, lambda: bool(self.stop.reason)
        )
        taken = keep(dataset, {record["id"] for record in records}, f"--margin {margin:g} took")
        if half_width(headline.estimate(scored(records))) > margin:
            why = "the run stopped" if self.stop.reason else "it needed every item, and more"
            taken = replace(
                taken, warnings=[*taken.warnings, f"--margin {margin:g} was not reached: {why}."]
            )
        places = {sample.id: place for place, sample in enumerate(dataset.samples)}
        return taken, sorted(records, key=lambda record: places[record["id"]])

    async def _plain_records(self, plain: Dataset) -> Sequence[Record]:
        """Replayed where another shard wrote them."""
        if self.last_plain and self.last_plain.name == plain.name:
            return self.last_plain.records
        records, _ = await self._all_shards(plain)
        plain.benchmark.score_together(scored(records))
        return records

    async def _own_share(
        self, dataset: Dataset, judge: Caller | None, *, scoring: bool
    ) -> list[Record]:
        settings = self.plan.settings
        samples = shard(dataset.samples, settings.chunk_idx, settings.num_chunks)
        job = replace(self.plan.job(dataset), samples=samples)
        gates = [caller.gate for caller in self.callers]
        started = time.monotonic()
        with terminal.Progress(dataset.name, len(job), gates, scoring=scoring) as progress:
            records = await loop.run(job, self.model, judge, lambda a: progress.advance(a.record))
        self.seconds[dataset.name] += time.monotonic() - started
        return records

    async def _all_shards(self, dataset: Dataset) -> tuple[list[Record], bool]:
        """Every shard's records, and whether a shard has yet to try some of them.

        Each shard looks once its own replies and failures are saved, so the last one sees them all.
        """
        if not self.stop.reason:
            for caller in self.callers:
                self.store.save_failures(caller.failures)
        self.store.sync()
        self.store.refresh()
        model = replace(self.model, replay_only=True)
        judge = self.judge and replace(self.judge, replay_only=True)
        due = False

        def watch(attempt: loop.Attempt) -> None:
            nonlocal due
            due |= any(chat.untried for chat in (attempt.model, attempt.judge) if chat)

        records = await loop.run(self.plan.job(dataset), model, judge, watch)
        return records, due

    def _save(self, result: folders.Result) -> None:
        self.summary.metrics[result.name] = result.metrics
        folder = self.plan.output / result.name
        if self.stop.reason and not result.metrics["rows_scored"] and folder.exists():
            return  # A mistyped key or address must not push good results aside.
        # A shard's view of the others is as old as its last look at the store.
        sharded = self.plan.settings.num_chunks > 1
        if moved := folders.save(self.plan.output, result, unless_fuller=sharded):
            terminal.say(f"{result.name}: results made with other settings were moved to {moved}")
        self.summary.last_saved = result
        write_run_paper(self.plan.output)
