"""Filling a prompt template, and putting images in their places."""

import re
from collections.abc import Mapping, Sequence

from medgauge.utils.media import Image

FIELD = re.compile(r"\{([a-z_]+)\}")
IMAGE_MARK = re.compile(r"<image (\d{1,3})>")


def fill(template: str, fields: Mapping[str, object]) -> str:
    r"""Replace the known {fields}. Other braces stay, so JSON and \boxed{} need no escaping."""
    return FIELD.sub(lambda match: str(fields.get(match[1], match[0])), template)


def place_images(text: str, images: Sequence[Image]) -> list[str | Image]:
    """Each image stands where `<image N>` first names it; the others go first, in order."""
    if text and not images and "<image " not in text:
        return [text]

    def shown(number: int) -> list[str | Image]:
        image = images[number - 1]
        return [image] if len(images) == 1 else [f"Image {number}: ", image, "\n"]

    waiting = list(range(1, len(images) + 1))
    parts: list[str | Image] = []
    start = 0
    for mark in IMAGE_MARK.finditer(text):
        number = int(mark[1])
        parts.append(text[start : mark.start()])
        start = mark.end()
        if number in waiting:
            waiting.remove(number)
            parts += shown(number)
        else:
            parts.append(f"image {number}")
    first = [part for number in waiting for part in shown(number)]
    return _merged([*first, *parts, text[start:]])


def _merged(parts: Sequence[str | Image]) -> list[str | Image]:
    """Neighbouring texts become one, since some servers put a line break between parts."""
    merged: list[str | Image] = []
    for part in parts:
        if isinstance(part, str) and merged and isinstance(merged[-1], str):
            merged[-1] += part
        elif part != "":
            merged.append(part)
    return merged
