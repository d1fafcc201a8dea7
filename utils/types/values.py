"""JSON values, and the types of settings that are typed as text."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

JsonValue: TypeAlias = "str | float | bool | Sequence[JsonValue] | Mapping[str, JsonValue] | None"
Json = dict[str, Any]
"""An object of other people's JSON: a data file's row, a service's body, a checkpoint's config."""

CoordinateSpace = Literal[
    "pixels",
    "resized",
    "unit",
    "percent",
    "thousand",
    "thousand_yx",
    "padded_yx",
    "claude_1568",
    "claude_2576",
]
Scoring = Literal["generate", "loglikelihood", "loglikelihood_text"]
ConfidenceSource = Literal["logprobs", "stated", "votes"]


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, os.PathLike | int) else item for item in items]


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("should look like question=Frage,answer=Gold")
    return {ours.strip(): theirs.strip() for ours, _, theirs in pairs}


def _cuts(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: _names(c) if isinstance(c, str | int) else c for name, c in value.items()}
    if not isinstance(value, str):
        return value
    cuts: dict[str, list[str]] = {}
    for piece in filter(str.strip, re.split("[,;]", value)):
        name, equals, cut = piece.rpartition("=")
        if not (equals or cuts):
            raise ValueError("should look like age=40,65")
        cuts.setdefault(name.strip() if equals else list(cuts)[-1], []).append(cut.strip())
    return cuts


def _rising(cuts: dict[str, list[float]]) -> dict[str, list[float]]:
    if any(not each or each != sorted(set(each)) for each in cuts.values()):
        raise ValueError("needs rising numbers for each column, as in age=40,65")
    return cuts


Cuts = Annotated[dict[str, list[float]], BeforeValidator(_cuts), AfterValidator(_rising)]
"""A mapping, or a text such as `age=40,65,bmi=25,30`."""
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
"""A list, or a text of names joined by commas."""
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
"""A mapping, or a text such as `a=b,c=d`."""
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
