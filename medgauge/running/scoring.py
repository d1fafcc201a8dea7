"""From a benchmark's records to its result: the scores, and what qualifies them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from medgauge.benchmarks import Benchmark
from medgauge.calls.cost import total
from medgauge.config.suites import suite_named
from medgauge.metrics.stats.gaps import by_score
from medgauge.metrics.stats.intervals import ALPHA
from medgauge.planning.loading import Dataset
from medgauge.planning.participants import Participant
from medgauge.planning.plan import Plan
from medgauge.planning.spending import prices_of
from medgauge.render.paper.subgroups import subgroups_csv
from medgauge.results.comparison import headline_caveat
from medgauge.results.layout import SUBGROUPS
from medgauge.results.rows import Rows
from medgauge.results.types import Metrics, Result
from medgauge.running.jury import add_agreement, jury_name
from medgauge.running.provenance import run_info
from medgauge.utils.types import Record, scored
from medgauge.utils.types.records import JUDGE, MODEL, Tokens, jurors
from medgauge.utils.types.shareable import Shareable, shareable_texts

SHOWN_DEPARTURES = 3
UNREAD_SHARE = 0.05
"""Above this share of unread replies, the score says more about format than about medicine."""


def make_result(plan: Plan, dataset: Dataset, rows: Rows, seconds: float) -> Result:
    benchmark, roles, records = dataset.benchmark, plan.roles_in(dataset), rows.records
    benchmark.score_together(scored(records))
    departures = Counter(note for row in records for note in row.get("notes", ()))
    metrics = cast(Metrics, benchmark.reduce(records))
    metrics["gaps"] = benchmark.subgroup_gaps(metrics, scored(records))
    metrics["notes"] += _of_gaps(metrics)
    metrics["partial"] = bool(dataset.gaps)
    metrics["headline_caveat"] = headline_caveat(metrics["counts"], metrics["rows_scored"])
    metrics["usage"] = _usage(records, roles)
    metrics["images_cut"] = sum(bool(record.get("images_cut")) for record in records)
    metrics["departures"] = dict(departures.most_common(SHOWN_DEPARTURES))
    if JUDGE in roles or (dataset.can_use_judge and not benchmark.judge_only_adds):
        jury = {role: str(roles[role].model.identity["model"]) for role in jurors(roles)}
        metrics["judge"] = jury_name([*jury.values()]) if jury else "exact match"
        rules = "exact match and rules" if "undecided" in metrics else "exact match"
        who = "the judge " * (len(jury) == 1) + metrics["judge"]
        by = who if jury else f"{rules}, with no --use_llm_judge"
        metrics["notes"] += benchmark.judge_notes(records, by)
        add_agreement(metrics, benchmark, records, jury)
    _add_published(plan, dataset, metrics)
    if plan.model.plain_text:
        metrics["notes"].append(Shareable("The model got plain text, with no chat template."))
    metrics["warnings"][:0] = _warnings(dataset, records, metrics)
    if plan.settings.prompts and not benchmark.users_prompts & benchmark.prompts_used:
        used = ", ".join(sorted(benchmark.prompts_used))
        metrics["warnings"].append(
            Shareable(f"--prompts replaces none of the templates in use: {used}.")
        )
    run = run_info(plan, dataset, seconds)
    run["kind"] |= {
        "built_in_prompts": _has_built_in_prompts(benchmark),
        "shareable_methods": shareable_texts(benchmark.methods_phrases()),
        "shareable_tags": sorted(benchmark.shareable_tags),
    }
    subgroups = {SUBGROUPS: subgroups_csv(metrics)} if metrics["breakdowns"] else {}
    return Result(
        dataset.name,
        metrics,
        run,
        plan.output / dataset.name,
        rows,
        benchmark.report_tables(scored(records)),
        {**subgroups, **benchmark.exports(records)},
    )


def _add_published(plan: Plan, dataset: Dataset, metrics: Metrics) -> None:
    """By the result's name, which a variant, a demo set and a stress test do not share."""
    suite, settings = suite_named(plan.settings.suite), plan.settings
    figure = suite.figure_of(settings.model_path or "", dataset.name)
    if suite.published and figure is not None and not settings.adapter:
        source, differences = suite.published.source, suite.published.differences
        metrics["published"] = {"value": figure / 100, "source": source, "differences": differences}
        said = f"The published figure for this model is {figure:g}% ({source}). {differences}"
        metrics["notes"].append(Shareable(said))


def _of_gaps(metrics: Metrics) -> Iterator[str]:
    for tag, gaps in metrics["gaps"].items():
        for score, gap in by_score(gaps, next(iter(metrics["scores"]))).items():
            if gap["p"] is not None and gap["p"] < ALPHA:
                yield (
                    f"By {tag}, {score} differs by {gap['difference']:.3f} between the best part, "
                    f"{gap['best']}, and the worst, {gap['worst']} (p = {gap['p']:.2g})."
                )


def _has_built_in_prompts(benchmark: Benchmark) -> bool:
    writers = (type(benchmark).default_prompts, type(benchmark).solve)
    return all(method.__module__.startswith("medgauge.") for method in writers)


def _warnings(dataset: Dataset, records: Sequence[Record], metrics: Metrics) -> list[str]:
    rows = len(records)
    warnings = [*map(_partial, dataset.gaps), *dataset.warnings]
    if not metrics["complete"]:
        causes = Counter(record["error"] for record in records if "error" in record)
        cause = f" Most common cause: {causes.most_common(1)[0][0]}" if causes else ""
        text = f"Incomplete: {metrics['rows_scored']} of {rows} rows were scored."
        warnings.append(Shareable(text, cause))
    warnings += map(Shareable, _of_counts(dataset, metrics))
    return warnings + [
        f"In {n} of {rows} rows: {note}" for note, n in metrics["departures"].items()
    ]


def _partial(gap: str) -> str:
    if isinstance(gap, Shareable):
        return Shareable(f"Partial: {gap.text}", f"{gap.removeprefix(gap.text)}.")
    return Shareable("Partial", f": {gap}.")


def _of_counts(dataset: Dataset, metrics: Metrics) -> Iterator[str]:
    counts, rows = metrics["counts"], metrics["rows"]
    safe = dataset.benchmark.silence_is_safe
    counted = "count as refusals" if safe else "count as wrong"
    if counts["truncated"]:
        yield (
            f"{counts['truncated']} of {rows} rows hit the token limit before answering, and "
            f"{counted}. Raise --max_new_tokens."
        )
    if counts["rejected"]:
        yield (
            f"{counts['rejected']} of {rows} rows were rejected (filtered, refused or too long), "
            f"and {counted}."
        )
    if counts["unparsed"] > UNREAD_SHARE * rows and not safe:
        yield (
            f"{counts['unparsed']} of {rows} rows state no answer, which earns nothing. "
            "Read some in results.json."
        )
    if metrics["images_cut"]:
        most = dataset.benchmark.options.max_images
        yield f"{metrics['images_cut']} of {rows} rows were cut to {most} image(s)."


def _usage(records: Sequence[Record], roles: Mapping[str, Participant]) -> dict[str, float]:
    """Of the replies behind the score, whichever run paid for them."""
    usage: dict[str, float] = {}
    for role in dict.fromkeys([MODEL, JUDGE, *roles]):
        spent = total(tokens for record in records if (tokens := _tokens(record, role)))
        who = "" if role == MODEL else f"{role}_"
        usage |= {f"{who}{part}_tokens": cast(int, count) for part, count in spent.items()}
        if role in roles and (prices := prices_of(roles[role])):
            usage[f"{who}cost"] = prices.of(spent)
    return usage


def _tokens(record: Record, role: str) -> Tokens | None:
    if role == MODEL:
        return record["tokens"]
    return record.get("judge_tokens") if role == JUDGE else record.get("role_tokens", {}).get(role)
