"""A methods paragraph, from each result's run.json and metrics.json alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath

from medgauge.models.base import Identity
from medgauge.render.paper.tables import caveat
from medgauge.results.comparison import Sections
from medgauge.results.layout import MACRO_AVERAGE
from medgauge.results.types import (
    Metrics,
    Result,
    RunInfo,
    made_elsewhere,
    review_in_words,
    volumes_phrase,
)
from medgauge.utils.types.records import is_juror

INTERVALS = (
    "Replies that state no answer, hit the token limit before answering or were refused count as "
    "wrong; rows whose call failed are left out. Intervals are 95%: Wilson's for shares, and "
    "otherwise from the jackknife, with repeats averaged within an item and with items that share "
    "a patient, image, video or task taken as one cluster."
)
PAIRING = (
    "Runs were paired on the items that both scored, and tested two-sided, by McNemar's exact test "
    "for independent right-or-wrong items and otherwise by a t test on the jackknife error of the "
    "difference (a sign test where it has no spread). Holm's method adjusts p over all headline "
    "comparisons, and apart from these over all the others."
)


def methods(runs: Mapping[str, Mapping[str, Result]], comparison: Sections | None = None) -> str:
    """Plain text. `runs` holds each run's results by benchmark; their rows are not read."""
    results = [result for run in runs.values() for result in run.values()]
    versions = _listed(result.run["packages"]["medgauge"] for result in results)
    sentences = [f"Scores were computed with medgauge {versions}."]
    sentences += _several(runs) if len(runs) > 1 else _one(results)
    if stresses := _listed(r.metrics["stress"]["how"] for r in results if "stress" in r.metrics):
        sentences.append(f"Stress tests were paired with the plain run, and were: {stresses}.")
    sentences.append(INTERVALS)
    parts = (comparison or {}).values()
    if any(part.get("pairs") for part in parts):
        sentences.append(PAIRING)
    if comparison and MACRO_AVERAGE in comparison:
        averaged = _listed(comparison[MACRO_AVERAGE]["benchmarks"])
        sentences.append(f"The macro average weighs {averaged} equally.")
    sentences += (
        f"{n}: {p['own_note']}" for n, p in (comparison or {}).items() if p.get("own_note")
    )
    return " ".join(sentences)


def _one(results: Iterable[Result]) -> list[str]:
    """An output path may hold several models and settings, so each set gets its own sentence."""
    by_setup: dict[tuple[str, str], list[str]] = defaultdict(list)
    for result in results:
        by_setup[_model(result.run["model"]), _settings(result.run)].append(_benchmark(result))
    return [
        f"We evaluated {model} on {_listed(benchmarks)}, {settings}."
        for (model, settings), benchmarks in by_setup.items()
    ]


def _several(runs: Mapping[str, Mapping[str, Result]]) -> list[str]:
    """Each model, benchmark and way of asking is described once, and then what sets a run apart."""
    by_name: dict[str, dict[str, list[str]]] = defaultdict(dict)
    by_settings: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for run, results in runs.items():
        for result in results.values():
            by_name[result.name][run] = _facts(result)
            by_settings[_settings(result.run)][run].append(result.name)
    models = [
        _model(result.run["model"], run) for run, held in runs.items() for result in held.values()
    ]
    benchmarks, exceptions = [], []
    for name, facts_of in by_name.items():
        first, *others = facts_of.values()
        shared = [fact for fact in first if all(fact in facts for facts in others)]
        benchmarks.append(f"{name} ({'; '.join(shared)})")
        runs_with: dict[str, list[str]] = defaultdict(list)
        for run, facts in facts_of.items():
            runs_with["; ".join(fact for fact in facts if fact not in shared)].append(run)
        apart = [f"{_listed(who)} ({own})" for own, who in runs_with.items() if own]
        exceptions += [f"{name} differed for {_listed(apart)}."] * bool(apart)
    asked = [_how(settings, where, runs) for settings, where in by_settings.items()]
    return [f"We evaluated {_listed(models)} on {_listed(benchmarks)}.", *asked, *exceptions]


def _how(
    settings: str, where: Mapping[str, Sequence[str]], runs: Mapping[str, Mapping[str, Result]]
) -> str:
    """`where` holds the benchmarks that each run was asked in this way."""
    names = list(dict.fromkeys(name for held in where.values() for name in held))
    scope = f"for {_listed(where)} " * (len(where) < len(runs))
    if any(len(held) < len(runs[run]) for run, held in where.items()):
        alike = all(set(held) == runs[run].keys() & names for run, held in where.items())
        each = _listed(f"{run} on {_listed(held)}" for run, held in where.items())
        scope = f"{scope}on {_listed(names)} " if alike else f"for {each} "
    verb = "we asked" if settings.startswith("with") else "the scores come"
    sentence = f"{scope.strip()}, {verb} {settings}." if scope else f"{verb} {settings}."
    return sentence[0].upper() + sentence[1:]


def _model(identity: Identity, run: str = "") -> str:
    facts = [f"run {run}"] * (run not in ("", PurePath(str(identity["model"])).name))
    facts += [f"engine {identity['engine']}"]
    facts += [
        f"{key} {identity[key]}"
        for key in ("revision", "dtype", "adapter", "processor", "extra_body")
        if identity.get(key)
    ]
    return f"{identity['model']} ({', '.join(facts)})"


def _settings(run: RunInfo) -> str:
    if made_elsewhere(run):
        return "from imported replies, whose prompts and sampling settings are not recorded"
    # The extra body is merged over each request, so its values are the ones that were sent.
    extra = run["model"].get("extra_body")
    sampling = {**run["sampling"], **(extra if isinstance(extra, Mapping) else {})}
    repeats = run["items"]["repeats"]
    file = run["users_prompts"] and run["settings"]["prompts"]
    whose = "medgauge's" if run["kind"].get("built_in_prompts") else "the benchmark's own"
    facts = [
        f"temperature {_number(sampling['temperature'])}",
        f"top-p {_number(sampling['top_p'])}",
        f"repetition penalty {_number(sampling['repetition_penalty'])}",
        f"at most {sampling['max_new_tokens']} new tokens",
        f"seed {sampling['seed']}",
        f"{repeats} repeats" if repeats > 1 else "one pass",
        f"the prompts of {PurePath(str(file)).name}" if file else f"{whose} prompts",
    ]
    if not run["kind"].get("writes", True):
        facts = facts[-1:]
    if suite := run["settings"].get("suite"):
        facts[-1] = f"the suite {suite}" + f" under {facts[-1]}" * bool(file)
    if "fewshot" in run:
        facts.append(f"{run['fewshot']['count']} worked example(s) before each item")
    if run["model"].get("plain_text"):
        facts.append("no chat template")
    if run["kind"].get("asks_to_reason"):
        facts.append("a request to reason first")
    if run["system_prompt"]:
        facts.append(f'the system prompt "{run["system_prompt"]}"')
    return f"with {_listed(facts)}"


def _benchmark(result: Result) -> str:
    return f"{result.name} ({'; '.join(_facts(result))})"


def _facts(result: Result) -> list[str]:
    run, metrics = result.run, result.metrics
    benchmark, data, count = run["benchmark"], run["data"], run["items"]["count"]
    facts = [
        "made-up demo items" if data["source"] == "demo" else benchmark["citation"],
        f"split {data['split']}",
        f"{count:,} items" if count == data["rows"] else f"{count:,} of {data['rows']:,} items",
        f"revision {data['revision']}" if data["revision"] else f"data hash {data['sha256'][:12]}",
        caveat(metrics),
    ]
    facts += [f"in {n:,} rows {note}" for note, n in metrics["departures"].items()]
    if metrics.get("images_cut"):
        facts.append(f"at most {benchmark['max_images']} image(s) an item")
    if "volumes" in run:
        facts.append(volumes_phrase(run["volumes"]))
    facts += run["kind"]["methods"]
    roles = run["roles"].items()
    facts += [f"the {role} played by {_sampled(who)}" for role, who in roles if not is_juror(role)]
    further = [who for role, who in roles if is_juror(role)]
    if judge := run["judge"]:
        facts += _jury([judge, *further], metrics) if further else [f"judged by {_sampled(judge)}"]
        facts += [review_in_words(metrics["review"])] if "review" in metrics else []
    elif "undecided" in metrics:
        facts.append("free text scored by exact match and rules for equivalent wording")
    elif "judge" in metrics:
        facts.append("free text scored by rule, with no judge")
    return list(filter(None, facts))


def _jury(jurors: Sequence[Identity], metrics: Metrics) -> Iterator[str]:
    *first, last = map(_sampled, jurors)
    yield (
        f"judged by a jury of {', '.join(first)} and {last}, with right or wrong decided by its "
        "majority and other scores averaged"
    )
    if (jury := metrics.get("jury")) and (share := jury["unanimous"]["value"]) is not None:
        yield f"the jurors were unanimous on {share:.1%} of {jury['rows']:,} replies"
        for name, alpha in list(jury["alpha"].items())[:1]:
            if alpha["value"] is not None:
                yield f"Krippendorff's alpha {alpha['value']:.2f} on {name}"


def _sampled(identity: Identity) -> str:
    sampling = identity["sampling"]
    temperature = sampling["temperature"] if isinstance(sampling, Mapping) else None
    return f"{identity['model']} at temperature {_number(temperature)}"


def _number(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _listed(phrases: Iterable[str]) -> str:
    *first, last = list(dict.fromkeys(phrases)) or [""]
    return f"{', '.join(first)} and {last}" if first else last
