"""Tables that a caller's program gives in place of a benchmark's name."""

from collections.abc import Mapping, Sequence

from medgauge.utils.errors import SettingsError

USUAL_NAME = "data"


class NamedTable(str):
    """It stands among the settings by its name, so that no file holds its rows."""

    table: object


def entries_of(given: object) -> list[object] | None:
    """The entries of `eval_datasets`, or None where it holds no table."""
    if isinstance(given, Mapping):
        if not all(map(_is_table, given.values())):
            raise SettingsError("A dict in eval_datasets should give a table for each name.")
        return [_named(str(name), table) for name, table in given.items()]
    if _is_table(given):
        return [_named(USUAL_NAME, given)]
    if not isinstance(given, list | tuple) or not (tables := list(filter(_is_table, given))):
        return None
    if len(tables) > 1:
        raise SettingsError('Give several tables by name, as in {"ward": first, "clinic": second}.')
    return [_named(USUAL_NAME, entry) if _is_table(entry) else entry for entry in given]


def _is_table(value: object) -> bool:
    if isinstance(value, Sequence):
        return bool(value) and isinstance(value[0], Mapping)
    return hasattr(value, "features") or hasattr(value, "columns")


def _named(name: str, table: object) -> NamedTable:
    if not name.strip(". ") or set(name) & set("/\\,"):
        raise SettingsError(
            f"{name!r} cannot name a table, since its results get a folder of that name."
        )
    named = NamedTable(name)
    named.table = table
    return named
