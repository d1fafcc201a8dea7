"""The plan of a run. Making it refuses all that can be refused before a model loads."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from medgauge.config.settings import Settings
from medgauge.models.api.secrets import public_identity
from medgauge.models.base import Model, ModelFunction
from medgauge.models.families import Family
from medgauge.planning import participants
from medgauge.planning.datasets import choices_of, load_all, make_benchmarks
from medgauge.planning.discovery import catalogue
from medgauge.planning.folders import Folders, folders_named, short_name
from medgauge.planning.loading import Dataset
from medgauge.planning.participants import Participant
from medgauge.planning.privacy import check_privacy, restrict
from medgauge.planning.responses import Responses, read_responses, require_one_turn
from medgauge.planning.roles import check_memory, sharing_weights, with_judge_named
from medgauge.planning.sampling import sampling_of
from medgauge.planning.spending import check_spending
from medgauge.planning.stress import check_stresses, chosen_stresses
from medgauge.planning.volumes import show_volumes
from medgauge.results.identity import model_key
from medgauge.results.restriction import UNRESTRICTED, Restriction
from medgauge.utils.errors import SettingsError
from medgauge.utils.media import MAX_IMAGES, Image
from medgauge.utils.names import did_you_mean
from medgauge.utils.types import Capability, Sampling
from medgauge.utils.types.records import JUDGE, MODEL, jurors

log = logging.getLogger(__name__)

FIRST_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
FIRST_LIMIT = 20
SERVE_FOR_TOOLS = " For tool calls, serve the model, and use --model_name OpenAI with --base_url."


@dataclass(frozen=True)
class Plan:
    settings: Settings
    datasets: Sequence[Dataset]
    participants: Mapping[str, Participant]
    """By role. Several roles may share one."""
    output: Path
    unavailable: Sequence[str] = ()
    """For each benchmark that is left out because its data cannot be had, the steps to get it."""
    folders: Folders | None = None
    """What `output` was chosen from."""
    restriction: Restriction = UNRESTRICTED

    @property
    def model(self) -> Model:
        return self.participants[MODEL].model

    def roles_in(self, dataset: Dataset) -> dict[str, Participant]:
        """A benchmark gets only the models that it has counted on."""
        judged = dataset.can_use_judge and self.settings.has_judge
        roles = [MODEL, *jurors(self.participants) * judged, *dataset.benchmark.model_roles]
        return {role: self.participants[role] for role in roles}

    def sampling(self, dataset: Dataset) -> dict[str, Sampling]:
        return {
            role: sampling_of(role, participant, dataset.benchmark, self.settings)
            for role, participant in self.roles_in(dataset).items()
        }

    @property
    def speakers(self) -> dict[str, Model]:
        """The roles that are asked before an item is scored, whose models are loaded together."""
        roles = [MODEL, *(role for each in self.datasets for role in each.benchmark.model_roles)]
        return {role: self.participants[role].model for role in roles}

    @property
    def local_judges(self) -> list[Model]:
        """Those that are no speakers, so that each can be loaded alone."""
        everyone = dict.fromkeys(who.model for who in self.participants.values())
        return [m for m in everyone if m.holds_weights and m not in self.speakers.values()]

    @property
    def two_passes(self) -> bool:
        """Whether some model must be freed before anything can be scored."""
        local_speaker = any(model.holds_weights for model in self.speakers.values())
        local_scorer = any(dataset.benchmark.scores_with_a_model for dataset in self.datasets)
        return local_speaker + len(self.local_judges) > 1 or (local_speaker and local_scorer)


def make_plan(settings: Settings, function: ModelFunction | None, scratch: Path) -> Plan:
    known = catalogue()
    choices = choices_of(settings, known)
    settings = with_judge_named(settings, (choice.kind for choice in choices))
    stresses = chosen_stresses(settings.stress)
    first_try = not (settings.model_name or settings.model_path or function or settings.responses)
    if first_try:
        settings = _first_try(settings)
    participants.choose_gpus(settings)
    given = None
    if settings.responses:
        if function:
            raise SettingsError("Give either a model function or responses, not both.")
        given = read_responses(settings.responses)
        tested, family = participants.given_replies(settings, given, str(settings.responses))
    else:
        tested, family = participants.tested_model(settings, function)
    if "constant" in family.engines:
        # MedEvalKit's scripts always pass a path, and its name must not go on these results.
        settings = settings.model_copy(update={"model_path": None})
    if function and settings.num_chunks > 1 and not settings.model_path:
        raise SettingsError("Shards share a function's replies only if model_path names it.")

    benchmarks = make_benchmarks(
        choices,
        settings,
        family,
        known,
        plain_text=tested.model.plain_text,
        one_request=bool(given),
    )
    demo_instead = first_try and settings.datasets_path is None
    datasets, unavailable = load_all(
        benchmarks, settings, scratch, demo_instead=demo_instead, given=given
    )
    for steps in unavailable:
        log.warning("Left out, since its data cannot be had. The others will run.\n%s", steps)
    check_stresses(stresses, datasets, all_loaded=not unavailable)
    if given is None:
        show_volumes(datasets, settings, family, tested.model)

    everyone = {MODEL: tested, **_other_roles(settings, datasets, family)}
    plan = Plan(settings, datasets, everyone, Path(settings.output_path), unavailable)
    for dataset in datasets:
        _check_fit(plan, dataset)
        _check_examples(plan.model, family, dataset)
    # Only now, since a model that the checks refuse may not even be asked who it is.
    plan = _with_folder(replace(plan, participants=sharing_weights(everyone)), family.name)
    check_memory(plan.participants, dict.fromkeys(plan.speakers.values()))
    check_spending(settings, ((dataset, plan.roles_in(dataset)) for dataset in datasets))
    if settings.margin and plan.two_passes:
        raise SettingsError(
            "--margin needs scores as it goes, and a local judge or scorer starts only once the "
            "model has finished. Use --limit, or serve the judge."
        )
    if settings.test_times > 1 and not settings.temperature:
        log.warning(
            "Warning: greedy repeats say the same each time. Set --temperature to see a spread."
        )
    return plan


def plan_export(settings: Settings, scratch: Path) -> Plan:
    """With a model that has no replies yet, and no judge."""
    settings = settings.model_copy(update={"base_url": None, "use_llm_judge": False})
    if settings.stress or settings.responses or settings.test_times > 1:
        raise SettingsError("export takes none of --stress, --responses and --test_times.")
    known = catalogue()
    tested, family = participants.given_replies(settings, Responses(), "export")
    benchmarks = make_benchmarks(
        choices_of(settings, known),
        settings,
        family,
        known,
        plain_text=tested.model.plain_text,
        one_request=True,
    )
    for benchmark in benchmarks:
        if needs := " and ".join(_beyond_images(benchmark.model_needs)):
            raise SettingsError(
                f"{benchmark.name} would need {needs}, which a written response cannot give. "
                "Export it without --scoring, --suite and --confidence logprobs."
            )
    datasets, unavailable = load_all(benchmarks, settings, scratch, demo_instead=False)
    for dataset in datasets:
        require_one_turn(dataset)
    show_volumes(datasets, settings, family, tested.model)
    output = folders_named(settings.output_path, short_name(settings, family.name))[0]
    own = bool(settings.fewshot_from)
    restriction = restrict(benchmarks, [output], flag=settings.restricted, own_examples=own)
    return Plan(settings, datasets, {MODEL: tested}, output, unavailable, None, restriction)


def _other_roles(
    settings: Settings, datasets: Sequence[Dataset], tested: Family
) -> dict[str, Participant]:
    wanted = {role: d.name for d in datasets for role in d.benchmark.model_roles}
    unnamed = [role for role in wanted if role not in settings.roles]
    for role in settings.roles.keys() - wanted.keys() - {*jurors(settings.roles)}:
        if unnamed:  # The judge would else play, unnoticed, the role that was misspelt.
            raise SettingsError(
                f"No benchmark here has the role {role}.{did_you_mean(role, wanted)} "
                f"They have {', '.join(wanted)}."
            )
        log.warning("Warning: none of these benchmarks has the role %s, so it is not used.", role)
    if unnamed and not settings.has_judge:
        raise SettingsError(
            f"{wanted[unnamed[0]]} needs a model as the {unnamed[0]}. Name one in --roles, or let "
            "the judge play it with --use_llm_judge True."
        )
    found = {r: participants.role_model(r, settings.roles[r]) for r in wanted if r not in unnamed}
    judged = settings.has_judge and any(dataset.can_use_judge for dataset in datasets)
    if judged or unnamed:
        jury = participants.jury(settings, tested)
        found |= (jury if judged else {}) | dict.fromkeys(unnamed, jury[JUDGE])
    return found


def _first_try(settings: Settings) -> Settings:
    if settings.base_url and not settings.use_llm_judge:
        raise SettingsError(
            "For an API, add --model_name OpenAI and the model's id as --model_path."
        )
    limit = settings.limit or (None if settings.ids else FIRST_LIMIT)
    items = f" on at most {limit} items of each benchmark (--limit)" if limit else ""
    log.info(
        "First try: no model is named, so %s runs%s. Name yours with --model_path.",
        FIRST_MODEL,
        items,
    )
    return settings.model_copy(update={"model_path": FIRST_MODEL, "limit": limit})


def _with_folder(plan: Plan, name: str) -> Plan:
    settings, identity = plan.settings, public_identity(plan.model.identity)
    key = model_key(identity, {"model_name": settings.model_name, "adapter": settings.adapter})
    folders = Folders(settings.output_path, short_name(settings, name), key, identity)
    output = folders.choose()
    benchmarks = (dataset.benchmark for dataset in plan.datasets)
    outputs, own_examples = [output, *folders.former(output)], bool(settings.fewshot_from)
    restriction = restrict(benchmarks, outputs, flag=settings.restricted, own_examples=own_examples)
    for dataset in plan.datasets:
        folder = output / dataset.name
        if dataset.benchmark.folder.resolve().is_relative_to(folder.resolve()):
            raise SettingsError(f"{folder} holds the data, so choose another --output_path.")
        check_privacy(settings, dataset, *(each.model for each in plan.roles_in(dataset).values()))
    return replace(plan, output=output, folders=folders, restriction=restriction)


def _check_examples(model: Model, family: Family, dataset: Dataset) -> None:
    if not dataset.examples:
        return
    if "open_clip" in family.engines:
        raise SettingsError(f"{family.name} reads no prompt, so leave out --num_fewshot.")
    shown = dataset.benchmark.options.max_images
    images = max(
        sum(_pictures(each.images[:shown]) for each in (sample, *dataset.examples_for(sample)))
        for sample in dataset.samples
    )
    most = (family.max_images or MAX_IMAGES) if "images" in model.capabilities else 0
    if images > most:  # The engine would keep the examples' images, and drop the item's own.
        raise SettingsError(
            f"With its examples, an item of {dataset.name} has {images} images, and the model "
            f"takes {most}. Lower --num_fewshot, or give examples without images."
        )


def _pictures(images: Sequence[Image]) -> int:
    return sum(len(frames.pictures) if (frames := image.unfolded()) else 1 for image in images)


def _beyond_images(needs: Collection[Capability]) -> list[Capability]:
    """Any model that sees can be given a volume or a video as numbered images."""
    return [need for need in needs if need not in ("volumes", "video")]


def _check_fit(plan: Plan, dataset: Dataset) -> None:
    benchmark, roles = dataset.benchmark, plan.roles_in(dataset)
    if benchmark.needs_judge and JUDGE not in roles:
        raise SettingsError(f"{dataset.name} is scored by a judge. Add --use_llm_judge True.")
    if "images" not in plan.model.capabilities and any(s.images for s in dataset.samples):
        raise SettingsError(
            f"{dataset.name} has images, and {plan.settings.model_path} reads only text. "
            "Choose a vision-language model."
        )
    needs: dict[str, Collection[Capability]] = {MODEL: benchmark.model_needs}
    if isinstance(benchmark.model_roles, Mapping):
        needs |= benchmark.model_roles
    for role, needed in needs.items():
        model = roles[role].model
        wanted = _beyond_images(needed) if "images" in model.capabilities else needed
        if lacking := sorted(set(wanted).difference(model.capabilities)):
            raise SettingsError(
                f"{dataset.name} needs {' and '.join(lacking)} of the {role}, which the "
                f"{model.identity['engine']} engine does not offer for {model.identity['model']}. "
                f"Choose another model or engine.{SERVE_FOR_TOOLS * ('tools' in lacking)}"
            )
    for sample in dataset.samples:
        if reason := plan.model.cannot_take(sample.form, len(sample.images)):
            raise SettingsError(f"The model cannot take {dataset.name}, item {sample.id}: {reason}")
    check_privacy(plan.settings, dataset, *(each.model for each in roles.values()))
