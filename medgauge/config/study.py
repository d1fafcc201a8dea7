"""The settings of each model of a study."""

import glob
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from medgauge.config.reading import config_of, read_settings, tidy
from medgauge.config.settings import Settings
from medgauge.utils.errors import SettingsError

Values = dict[str, object]
TELLS_APART = ("model_name", "model_path", "adapter", "base_url", "extra_headers", "responses")
MOST_MODELS = 1000


def models_of(given: Mapping[str, object]) -> list[Values] | None:
    """Each model's settings, or None where there is only one model.

    A model's own settings win over the shared ones beside them, and a flag over the whole file.
    """
    flags = tidy(given)
    filed = config_of(flags)
    flags.pop("config", None)
    if "models" in flags:
        entries, shared, winning = flags.pop("models"), filed | flags, {}
    elif "models" in filed and "model_path" not in flags:
        entries, shared, winning = filed["models"], filed, flags
    else:
        shared, winning = filed | flags, {}
        entries = shared.get("model_path")
        if "responses" in shared or not _names_several(entries):
            return None
    shared = {name: value for name, value in shared.items() if name != "models"}
    return [shared | own | winning for own in _entries(entries)]


def _names_several(path: object) -> bool:
    if isinstance(path, list | tuple):
        return True
    text = str(path or "")
    return bool(re.search(r"[,*?]", text)) and not Path(text).expanduser().exists()


def _entries(entries: object) -> list[Values]:
    if isinstance(entries, str | Path):
        entries = [entries]
    if not isinstance(entries, Sequence) or not entries:
        raise SettingsError("models should be a list, with a path or the settings of each model.")
    found: list[Values] = []
    for entry in entries:
        own = tidy(entry if isinstance(entry, Mapping) else {"model_path": entry})
        if not own.keys() & {"model_name", "model_path", "responses"}:
            raise SettingsError("Each of the models needs a model_path or a model_name.")
        path = own.get("model_path")
        paths = _paths(path) if "responses" not in own and _names_several(path) else [path]
        found += [own | ({"model_path": each} if each else {}) for each in paths]
    if len(found) > MOST_MODELS:
        raise SettingsError(f"That names {len(found):,} models, and the limit is {MOST_MODELS:,}.")
    return found


def _paths(given: object) -> list[object]:
    pieces = given if isinstance(given, list | tuple) else str(given).split(",")
    paths: list[object] = []
    for piece in filter(None, (str(piece).strip() for piece in pieces)):
        if not _names_several(piece):
            paths.append(piece)
            continue
        matches = glob.glob(str(Path(piece).expanduser()))  # noqa: PTH207 - it may be absolute
        if not (folders := sorted((m for m in matches if Path(m).is_dir()), key=_by_number)):
            raise SettingsError(f"No checkpoint folder matches {piece}.")
        paths += folders
    return paths


def _by_number(path: str) -> list[str]:
    """So that checkpoint-900 comes before checkpoint-1000."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", path)]


def read_study(models: Sequence[Values]) -> list[Settings]:
    """All are checked before the first runs."""
    study = [_read(values) for values in models]
    seen = set()
    for settings in study:
        if [each.output_path for each in study].count(settings.output_path) > 1:
            if "{}" not in settings.output_path:
                raise SettingsError(
                    "With several models, --output_path must hold {}, as in eval_results/{}."
                )
            who = repr([settings.output_path, *(getattr(settings, name) for name in TELLS_APART)])
            if who in seen:
                raise SettingsError(
                    f"{name_of(settings)} is named twice. To run it with other settings, give each "
                    "entry of `models` an output_path of its own."
                )
            seen.add(who)
    return study


def _read(values: Values) -> Settings:
    try:
        return read_settings({name: value for name, value in values.items() if name != "model"})
    except SettingsError as error:
        who = values.get("model_path") or values.get("model_name") or values.get("responses")
        raise SettingsError(f"{who}: {error}") from error


def name_of(settings: Settings) -> str:
    return settings.model_path or settings.model_name or str(settings.responses)
