"""Whether two results are of one model, and names that tell several apart."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from medgauge.models.api.secrets import HIDDEN
from medgauge.models.base import Identity
from medgauge.results.layout import EARLIER
from medgauge.results.types import Result, RunInfo
from medgauge.utils.names import fold


@dataclass(frozen=True)
class ModelKey:
    """Where a model is. Its precision, its engine and how it is asked are only settings."""

    model: str
    adapter: str = ""
    endpoint: str = ""
    route: str = ""
    """Hashes of the headers and the hidden path, which may choose the model behind a gateway."""
    source: str = ""
    """The model file, the hash of a function without a name, or the folder that was imported."""


def model_key(identity: Identity, settings: Mapping[str, object]) -> ModelKey:
    """`identity` is the public one, which is all that a saved result has."""
    engine, model = identity["engine"], str(identity["model"])
    if endpoint := str(identity.get("endpoint") or ""):
        unseen = [identity.get("headers"), HIDDEN in endpoint and identity.get("withheld")]
        return ModelKey(model, endpoint=endpoint, route=" ".join(map(str, filter(None, unseen))))
    if engine == "function":
        unnamed = model.startswith("unnamed-")
        return ModelKey("function", source=str(identity["source"])) if unnamed else ModelKey(model)
    source = ""
    if engine == "file":
        name = str(settings.get("model_name"))
        source = _located(name) if name.endswith(".py") else fold(name)
    adapter = settings.get("adapter")
    return ModelKey(_located(model), _located(str(adapter)) if adapter else "", source=source)


def imported_key(model: str, origin: Path) -> ModelKey:
    """`origin` holds one benchmark's replies, and its neighbours the same model's others."""
    return ModelKey(model, source=_located(str(origin.parent)))


def key_of(run: RunInfo) -> ModelKey:
    if "imported_from" in run:
        return imported_key(str(run["model"]["model"]), Path(run["imported_from"]))
    return model_key(run["model"], run["settings"])


def by_model(results: Mapping[str, Result]) -> dict[str, dict[str, Result]]:
    """Under names that differ. Weights or code that changed in place are another model here."""
    groups: dict[tuple[ModelKey, str], dict[str, Result]] = defaultdict(dict)
    for name, result in results.items():
        identity = result.run["model"]
        version = (str(identity.get(part) or "")[:8] for part in ("revision", "adapter", "source"))
        groups[key_of(result.run), " ".join(filter(None, version))][name] = result
    return dict(zip(_labels(list(groups)), groups.values(), strict=True))


def _labels(models: Sequence[tuple[ModelKey, str]]) -> list[str]:
    """The shortest way of naming them all in which no two are alike."""
    ways = []
    for key, version in models:
        paths = [PurePath(path) for path in (key.model, key.adapter) if path]
        short, longer = ("+".join("/".join(p.parts[-n:]) for p in paths) for n in (1, 2))
        place = f"{short} at {key.endpoint}" if key.endpoint else longer
        ways.append([short, longer, place, f"{place} {version}".strip()])
    for labels in zip(*ways, strict=True):
        if len({label.casefold() for label in labels}) == len(labels):
            return list(labels)
    return [f"{way[2]}, model {number}" for number, way in enumerate(ways, 1)]


def _located(name: str) -> str:
    """One spelling for all the paths to a file. A hub id stays as it is."""
    path = os.path.expanduser(name)  # noqa: PTH111 - Path raises for an unknown user
    return os.path.realpath(path) if os.path.lexists(path) else os.path.normpath(name)


def distinct_names(homes: Sequence[Path]) -> list[str]:
    """Each folder's name, with as many parents as tell it from the others."""
    names = []
    copies: Counter[Path] = Counter()
    for home in homes:
        depth = 2 if home.parent.name == EARLIER else 1
        while any(o != home and o.parts[-depth:] == home.parts[-depth:] for o in homes):
            depth += 1
        name = Path(*home.parts[-depth:]).as_posix()
        copies[home] += 1
        names.append(name if copies[home] == 1 else f"{name} ({copies[home]})")
    return names
