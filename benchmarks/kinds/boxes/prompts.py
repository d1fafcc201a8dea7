"""The wording in which boxes are asked for."""

from collections.abc import Sequence

from medgauge.benchmarks.kinds.boxes.frames import Size
from medgauge.metrics.scoring.coordinates import SCALES
from medgauge.utils.types import CoordinateSpace

FORM = "[{first}, {second}, {third}, {fourth}]"
FORM_FIELDS = ("first", "second", "third", "fourth")

_CORNERS = (
    "(x1, y1) is a box's top left corner and (x2, y2) its bottom right one. Measure x from the "
    "image's left edge and y from its top edge, {scale}."
)
_ASKED = {
    "box": "the bounding box, as {form}",
    "boxes": "the bounding boxes, the most certain first, each as {form}, or [] if there is none",
}


def box_prompts(*, reasoning: bool, plain_text: bool) -> dict[str, str]:
    request = 'Think it through. Then write "Answer:" and' if reasoning else "Reply with only"
    opening, cue = ("Question: ", "\nAnswer:") if plain_text else ("", "")
    return {
        name: f"{opening}{{question}}\n{_CORNERS}\n{request} {asked}.{cue}"
        for name, asked in _ASKED.items()
    } | {"box_form": FORM}


def scale_of(space: CoordinateSpace, sizes: Sequence[Size]) -> str:
    """`sizes` are those of the images as they are sent."""
    if space in SCALES:
        return f"each on a scale from 0 to {SCALES[space]}"
    # A model that counts the pixels of its own resized image would be misled by another size.
    if space == "resized" or not sizes:
        return "in pixels"
    told = [f"{width} pixels wide and {height} high" for width, height in sizes]
    if len(set(told)) == 1:
        return f"in pixels. {'The' if len(told) == 1 else 'Each'} image is {told[0]}"
    return "in pixels. " + ". ".join(f"Image {n} is {each}" for n, each in enumerate(told, 1))
