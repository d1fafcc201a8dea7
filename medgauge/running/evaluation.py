"""A whole run: every benchmark of a plan through the loop, and into its files."""

import asyncio
import logging
import tempfile
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from medgauge.analysis.stress import stress_effect, stress_notes
from medgauge.calls.caller import Caller
from medgauge.config.settings import Settings
from medgauge.metrics.scores import Estimate
from medgauge.models.base import Model, ModelFunction
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan, make_plan
from medgauge.planning.selection import keep, seeded_order, shard
from medgauge.planning.stress import StressedDataset
from medgauge.render.html import with_thumbnails, write_run_report
from medgauge.render.paper import write_run_paper
from medgauge.render.trackers import check_trackers, report_to
from medgauge.results.restriction import Restriction
from medgauge.results.rows import Rows
from medgauge.results.types import Metrics, Result
from medgauge.results.writing import keep_restricted, save
from medgauge.running import loop
from medgauge.running.batch_rounds import Rounds, warn_of_open_jobs
from medgauge.running.callers import make_callers, open_store, replaying
from medgauge.running.dry_run import Forecast, forecast
from medgauge.running.former_judge import with_former_judge
from medgauge.running.margin import half_width, run_to_margin
from medgauge.running.progress import Progress
from medgauge.running.reasoning import note_reasoning
from medgauge.running.scoring import make_result
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import MedgaugeError, RunStopped, Unsupported
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.types import UNSCORED, Record, scored
from medgauge.utils.types.records import MODEL
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

CLOSING_SECONDS = 2.0


@dataclass(repr=False)  # asyncio takes the repr of what a run returns.
class Finished:
    output: Path
    unavailable: Sequence[str]
    """For each benchmark whose data could not be had, the steps to get it."""
    metrics: dict[str, Metrics] = field(default_factory=dict)
    forecasts: dict[str, Forecast] = field(default_factory=dict)
    """Of a dry run, in place of the metrics."""
    complete: bool = True
    errors: list[Exception] = field(default_factory=list)
    """What ended a benchmark before it had a score."""
    rerun_may_help: bool = False
    """Whether the same command may get further, as after an outage or a full disk."""
    unsupported: Unsupported | None = None
    calls: Mapping[str, int] = field(default_factory=dict)
    """Those that this run made, by role."""
    last_saved: Result | None = None


def run_settings(
    settings: Settings, function: ModelFunction | None, progress: Progress
) -> Finished:
    turn_off_telemetry()
    check_trackers(settings.report_to)
    finished = _plan_and_run(settings, function, progress)
    if not settings.dry_run:
        # The samples and the store are gone by now, so the report's rows take their memory.
        write_run_report(
            finished.output,
            restricted_too=settings.report_restricted,
            at_hand=finished.last_saved,
            outdated=finished.last_saved is not None,
        )
        if settings.report_to:
            report_to(settings.report_to, finished.output, finished.metrics)
    return finished


def restrict_folder(output: Path, restriction: Restriction) -> None:
    """Before the first call, so that older results are covered even if it is interrupted."""
    if keep_restricted(output, restriction):
        write_run_paper(output)
        write_run_report(output)


def _plan_and_run(
    settings: Settings, function: ModelFunction | None, progress: Progress
) -> Finished:
    with tempfile.TemporaryDirectory(prefix="medgauge-") as scratch, ExitStack() as held:
        plan = make_plan(settings, function, Path(scratch))
        if plan.folders and not settings.dry_run:
            plan = replace(plan, output=held.enter_context(plan.folders.claimed()))
            restrict_folder(plan.output, plan.restriction)
        return run_to_end(Evaluation(with_former_judge(plan), progress).run())


class Evaluation:
    def __init__(self, plan: Plan, progress: Progress) -> None:
        self.plan, self.progress = plan, progress
        self.store = open_store(plan)
        callers = make_callers(plan.participants, self.store, plan.settings.max_cost)
        self.rounds = Rounds(plan, callers, progress)
        self.callers = self.rounds.callers
        self.in_stages = bool(plan.two_passes or plan.settings.margin)
        """Whether a benchmark's calls are known only as it goes, or its models take turns."""
        self.limiters = {caller.limiter for caller in self.callers.values()}
        self.stop = self.callers[MODEL].limiter.stop
        self.finished = Finished(
            plan.output, plan.unavailable, calls=self.callers[MODEL].calls_made
        )
        self.seconds = dict.fromkeys((dataset.name for dataset in plan.datasets), 0.0)
        self.last_plain: Result | None = None

    async def run(self) -> Finished:
        datasets = self.plan.datasets
        warn_of_open_jobs(self.plan)
        if self.plan.settings.dry_run:
            for dataset in datasets:
                found = await forecast(self.plan, dataset, self.callers)
                self.finished.forecasts[dataset.name] = found
            return self.finished
        try:
            async with self.rounds.opened():
                if self.plan.two_passes:
                    datasets = await self._first_pass()
                if not self.in_stages:
                    await self.rounds.run(datasets, self.callers)
                for dataset in datasets:
                    await self._guarded(self._evaluate, dataset)
        finally:
            self.finished.rerun_may_help |= self.stop.rerun_may_help
            self.store.close()
            for limiter in self.limiters:
                # After an interrupt, an engine may be deep in a long step.
                with suppress(TimeoutError):
                    await asyncio.wait_for(limiter.model.close(), CLOSING_SECONDS)
        self.finished.unsupported = self.stop.unsupported
        return self.finished

    async def _first_pass(self) -> list[Dataset]:
        """Get every reply of the speakers, then free their memory for whatever scores them.

        Each local juror but the last then has a pass too, so that no two are loaded together.
        """
        answered, later = list(self.plan.datasets), self.plan.local_judges
        turns = [{*self.plan.speakers.values()}, *({model} for model in later[:-1])]
        for turn, models in enumerate(turns):
            answer = partial(self._own_share, callers=self._without(later[turn:]), scoring=False)
            answered = [dataset for dataset in answered if await self._guarded(answer, dataset)]
            for model in models:
                await model.close()
            self.callers = self._without(models)
        return answered

    def _without(self, models: Collection[Model]) -> dict[str, Caller]:
        """The callers, of which those of these models only replay."""
        resting = {role: c for role, c in self.callers.items() if c.limiter.model in models}
        return self.callers | replaying(resting)

    async def _guarded(
        self, step: Callable[[Dataset], Awaitable[object]], dataset: Dataset
    ) -> bool:
        """One benchmark's failure does not cost the user the others."""
        try:
            await step(dataset)
        except Exception as error:
            self.finished.errors.append(error)
            self.finished.complete = False
            self.finished.rerun_may_help |= isinstance(error, RunStopped) and error.rerun_may_help
            log.error(
                "%s %s: %s\nIts replies are saved, and will not be asked for again.",
                dataset.name,
                "is not wholly saved" if dataset.name in self.finished.metrics else "got no score",
                error,
                exc_info=not isinstance(error, MedgaugeError | OSError),
            )
            return False
        return True

    async def _evaluate(self, dataset: Dataset) -> None:
        if margin := self.plan.settings.margin:
            dataset, rows = await self._to_margin(dataset, margin)
        else:
            rows = await self._own_share(dataset, self.callers, scoring=True)
        failed, own = _unscored(rows), len(rows.records)
        self.finished.complete &= not failed
        if self.plan.settings.num_chunks > 1:
            rows, due = await self._all_shards(dataset)
            if due or (failed and self.stop.reason):
                done = f"{dataset.name}: this shard scored {own - failed} of {own} rows"
                waiting = _unscored(rows)
                log.info("%s. %d are still due; the last shard writes the results.", done, waiting)
                return
        result = make_result(self.plan, dataset, rows, self.seconds[dataset.name])
        if self.plan.settings.reasoning:
            await note_reasoning(self.plan, dataset, self.callers, result)
        if isinstance(dataset, StressedDataset):
            effect = stress_effect(dataset, await self._plain_rows(dataset.plain), rows)
            result.metrics["stress"] = effect
            notes = stress_notes(effect, self.plan.settings.temperature)
            result.metrics["notes"] += map(Shareable, notes)
        else:
            self.last_plain = result
        shown = self.plan.settings.report_restricted
        self._save(with_thumbnails(result, dataset.samples, restricted_too=shown))

    async def _to_margin(self, dataset: Dataset, margin: float) -> tuple[Dataset, Rows]:
        rows = Rows(brief=not dataset.benchmark.reads_whole_rows())

        async def stage(samples: Sequence[Sample]) -> list[Record]:
            part = replace(dataset, samples=list(samples))
            found = await self._own_share(part, self.callers, scoring=True)
            rows.extend(found.each_whole())
            return found.records

        def headline(records: Sequence[Record]) -> Estimate:
            return next(iter(dataset.benchmark.metrics_for(records).values())).estimate(records)

        order = seeded_order(dataset.samples, self.plan.settings.seed)
        records = await run_to_margin(
            order, headline, margin, stage, lambda: bool(self.stop.reason)
        )
        taken = keep(dataset, {record["id"] for record in records}, f"--margin {margin:g} took")
        if half_width(headline(scored(records))) > margin:
            why = "the run stopped" if self.stop.reason else "it needed every item, and more"
            warning = Shareable(f"--margin {margin:g} was not reached: {why}.")
            taken = replace(taken, warnings=[*taken.warnings, warning])
        rows.sort_by_item(sample.id for sample in taken.samples)
        return taken, rows

    async def _plain_rows(self, plain: Dataset) -> Rows:
        """Replayed where another shard wrote them."""
        if self.last_plain and self.last_plain.name == plain.name:
            return self.last_plain.rows
        rows, _ = await self._all_shards(plain)
        plain.benchmark.score_together(scored(rows.records))
        return rows

    async def _own_share(
        self, dataset: Dataset, callers: Mapping[str, Caller], *, scoring: bool
    ) -> Rows:
        settings = self.plan.settings
        samples = shard(dataset.samples, settings.chunk_idx, settings.num_chunks)
        job = loop.Job.of(self.plan, dataset, samples)
        started = time.monotonic()
        if self.in_stages:
            await self.rounds.run([dataset], callers)
        with self.progress(dataset.name, len(job), self.limiters, scoring=scoring) as advance:
            rows = await loop.run(job, callers, lambda attempt: advance(attempt.record))
        self.seconds[dataset.name] += time.monotonic() - started
        return rows

    async def _all_shards(self, dataset: Dataset) -> tuple[Rows, bool]:
        """Every shard's rows, and whether a shard has yet to try some of them.

        Each shard looks once its own replies and failures are saved, so the last one sees them all.
        """
        if not self.stop.reason:
            for caller in self.callers.values():
                self.store.save_failures(caller.failures)
        self.store.sync()
        self.store.refresh()
        due = False

        def watch(attempt: loop.Attempt) -> None:
            nonlocal due
            due |= attempt.conversation.untried

        rows = await loop.run(loop.Job.of(self.plan, dataset), replaying(self.callers), watch)
        return rows, due

    def _save(self, result: Result) -> None:
        # A caller's program gets plain text, which any library can store.
        self.finished.metrics[result.name] = result.metrics | {
            "notes": [str(note) for note in result.metrics["notes"]],
            "warnings": [str(warning) for warning in result.metrics["warnings"]],
        }
        if self.stop.reason and not result.metrics["rows_scored"] and result.folder.exists():
            return  # A mistyped key or address must not push good results aside.
        # A shard's view of the others is as old as its last look at the store.
        if moved := save(result, unless_fuller=self.plan.settings.num_chunks > 1):
            log.info("%s: results made with other settings were moved to %s", result.name, moved)
        self.finished.last_saved = result
        write_run_paper(self.plan.output)


def _unscored(rows: Rows) -> int:
    return sum(record["status"] in UNSCORED for record in rows.records)
