"""The records of families.yaml, and which of them a model belongs to."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import yaml

from medgauge.utils.errors import SettingsError
from medgauge.utils.media.volumes.manner import Manner
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.types import Capability, CoordinateSpace, JsonValue

STANDARD = "Transformers"
UPSTREAM_SERVER = Path(__file__).resolve().parent / "upstream_servers" / "server.py"
NAMELESS_FOLDER = re.compile(r"checkpoint-\d+|snapshots|[0-9a-f]{40}")


@dataclass(frozen=True)
class Family:
    name: str
    engines: Sequence[str]
    """The first is the default."""
    tested: str
    aliases: Sequence[str] = ()
    model_types: Sequence[str] = ()
    """Values of a checkpoint's `model_type` that select this family when none is named."""
    also_fits: Sequence[str] = ()
    """Values that it shares with other families. With neither list, any checkpoint fits."""
    called: str | None = None
    """A pattern for the names of its models, in lower case and without `-`, `_` and spaces."""
    checkpoint: str | None = None
    """The usual one, suggested when --model_path is missing."""
    provider: str | None = None
    served: bool = False
    """Whether only its authors' package can run it, behind upstream_servers/server.py."""
    max_images: int | None = None
    one_turn: bool = False
    system_turn: bool = True
    images_first: bool = False
    """Whether a turn's images must stand before its text."""
    template: str | None = None
    """A Jinja chat template that replaces the checkpoint's. The file gives only its markers."""
    original_template: str | None = None
    """The same, for checkpoints in the authors' original layout alone."""
    template_args: Mapping[str, JsonValue] = field(default_factory=dict)
    stop: Sequence[str] = ()
    """Tokens that end a reply, besides the checkpoint's own."""
    processor_args: Mapping[str, JsonValue] = field(default_factory=dict)
    cpu_processor_args: Mapping[str, JsonValue] = field(default_factory=dict)
    volumes: Manner = field(default_factory=Manner)
    """How it takes volumes and video."""
    coordinates: CoordinateSpace = "pixels"
    box_coordinates: CoordinateSpace | None = None
    """Where it writes boxes in another space than points."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    """Templates that replace a benchmark's own, by name."""

    @property
    def option_defaults(self) -> Mapping[str, JsonValue]:
        """Its values for the benchmark options that describe a model, where no flag sets them."""
        of_boxes = self.box_coordinates or self.coordinates
        return {"coordinates": self.coordinates, "box_coordinates": of_boxes}

    @property
    def media(self) -> list[Capability]:
        """What a local engine can give those of its checkpoints that see."""
        return ["images", "video"] if self.volumes.fps else ["images"]

    def fits(self, model_type: str) -> bool:
        known = (*self.model_types, *self.also_fits)
        return not known or model_type in known

    @property
    def how_to_serve(self) -> str:
        return (
            f"{self.name} runs only in its authors' environment. There, start "
            f"`python {UPSTREAM_SERVER} {self.name} --model_path {self.checkpoint}`. Then pass "
            f"--model_name {self.name}, the same --model_path, and the --base_url that it prints."
        )


@cache
def families() -> list[Family]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # Several times faster, where built.
    records = yaml.load(Path(__file__).with_name("families.yaml").read_bytes(), loader)
    for record in records.values():
        for key in record.keys() & {"template", "original_template"}:
            record[key] = _jinja(**record[key])
        record["volumes"] = Manner(**record.get("volumes", {}))
    return [Family(name, **record) for name, record in records.items()]


def family_named(name: str) -> Family:
    known = {alias: family for family in families() for alias in (family.name, *family.aliases)}
    for alias, family in known.items():
        if fold(alias) == fold(name):
            return family
    advice = "A checkpoint goes in --model_path." if "/" in name else "`list` shows them all."
    raise SettingsError(f"There is no model family {name}.{did_you_mean(name, known)} {advice}")


def family_of_type(model_type: str, path: str = "") -> Family:
    """The family of a checkpoint. Its path tells apart those that share an architecture."""
    family = _told(model_type, path)
    if family.served:
        raise SettingsError(family.how_to_serve)
    return family


def family_behind_api(api: Family, model_id: str) -> Family:
    """The provider's record, with the ways of the family that the model's id tells, if any."""
    told = next(iter(_called(model_id)), None)
    if told is None or api.served:
        return api
    return replace(
        api,
        max_images=told.max_images,
        one_turn=told.one_turn,
        system_turn=told.system_turn,
        images_first=told.images_first,
        volumes=told.volumes,
        coordinates=told.coordinates,
        box_coordinates=told.box_coordinates,
        prompts=told.prompts,
    )


def require_fit(family: Family, model_type: str, path: str) -> None:
    """Another family's template or coordinate space would give a wrong score, and no error."""
    if not family.fits(model_type):
        told = _told(model_type, path)
        advice = told.how_to_serve if told.served else f"Use --model_name {told.name}."
        raise SettingsError(f"{path} is a {model_type} checkpoint, not {family.name}. {advice}")


def _told(model_type: str, path: str) -> Family:
    by_name = [f for f in _called(path) if f.fits(model_type) and (f.served or not f.provider)]
    by_type = [family for family in families() if model_type in family.model_types]
    return (*by_name, *by_type, family_named(STANDARD))[0]


def _called(path: str) -> list[Family]:
    """Only the model's own name counts, since a folder above it may be named for another."""
    names = [part for part in Path(path).parts if not NAMELESS_FOLDER.fullmatch(part)]
    name = fold(names[-1]) if names else ""
    return [family for family in families() if family.called and re.search(family.called, name)]


def _jinja(image: str, reply: str = "", start: str = "", **turns: str) -> str:
    """A chat template from its markers. In each role's turn, `{}` stands for the content."""
    around = json.dumps({role: turn.split("{}") for role, turn in turns.items()}, indent=1)
    start, image, reply = map(json.dumps, (start, image, reply))
    return (
        f"{{% set around = {around} %}}{{{{ {start} }}}}"
        "{% for message in messages %}{{ around[message['role']][0] }}"
        "{% if message['content'] is string %}{{ message['content'] }}{% else %}"
        "{% for part in message['content'] %}"
        f"{{{{ part['text'] if part['type'] == 'text' else {image} }}}}"
        "{% endfor %}{% endif %}{{ around[message['role']][1] }}{% endfor %}"
        f"{{% if add_generation_prompt %}}{{{{ {reply} }}}}{{% endif %}}"
    )
