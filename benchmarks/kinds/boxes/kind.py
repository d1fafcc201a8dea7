"""One question about one or more images, which is answered with a box, or with several."""

import json
import logging
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from medgauge.benchmarks.kinds.boxes.frames import Frame, Size, in_pixels, in_space
from medgauge.benchmarks.kinds.boxes.golds import FORM, gold_boxes, lies_outside
from medgauge.benchmarks.kinds.boxes.prompts import FORM_FIELDS, box_prompts, scale_of
from medgauge.benchmarks.kinds.boxes.rows import BoxRecord, box_view, reading_warnings
from medgauge.benchmarks.kinds.grounding.options import SpaceOptions, without_the_space
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.parsing.boxes import read_boxes
from medgauge.metrics.scores import Metric
from medgauge.metrics.scoring.boxes import DETECTION, OVERLAP, Box, detection_scores, overlap_scores
from medgauge.metrics.scoring.coordinates import Y_FIRST, sent_size
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import DataError, ImageError, list_problems
from medgauge.utils.io.downloads import Local
from medgauge.utils.media import Image
from medgauge.utils.types import (
    Chat,
    JsonValue,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    scored,
    status_of,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import View

log = logging.getLogger(__name__)

_CORNER = r"\(\s*(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\s*\)"
QUOTED_BOX = re.compile(rf"<\|box_start\|>\s*{_CORNER}\s*,\s*{_CORNER}\s*<\|box_end\|>")
AP_NOTE = (
    "The map scores are the mean of each image's own 11-point average precision, with its boxes "
    "ranked in the order of the reply. An image without a gold box counts only in true_positives "
    "and false_positives."
)


class BoxOptions(SpaceOptions):
    family_keys = {"coordinates": "box_coordinates"}


class Boxes(Written):
    """A sample's `gold` is [x1, y1, x2, y2] in pixels, or a list of any number of such boxes.

    `data["size"]` may give the width and height of the image that the gold was drawn on, so that
    no file need be there. `data["target"]` is that image's place, by default 0, or None if unknown.
    """

    options: BoxOptions
    optional_fields = ["scale", "form"]
    max_new_tokens = 1024
    brief_rows = True
    finds_all = False
    """Whether every box is asked for. It follows from all the golds, and so hints at none."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._sizes: dict[str, Size] = {}

    def default_prompts(self) -> dict[str, str]:
        return box_prompts(reasoning=self.options.reasoning, plain_text=self.options.plain_text)

    def checked(self, sample: Sample) -> Sample:
        if not sample.question:
            raise DataError("the question is blank, so nothing says what to find")
        golds, size = gold_boxes(sample.gold), sample.data.get("size")
        if size is not None and not (len(size) == 2 and min(size) >= 1):
            raise DataError(f"the image's size {size!r:.60} is no width and height in pixels")
        if not 0 <= (sample.data.get("target") or 0) < max(len(sample.images), 1):
            raise DataError(f"its box is on none of its {len(sample.images)} image(s)")
        self.finds_all |= len(golds) != 1
        return super().checked(replace(sample, gold=golds, answer=_shown(golds)))

    def check_items(self, samples: Sequence[Sample]) -> None:
        problems, space = [], self.options.coordinates
        for sample in samples:
            if frame := self._frame(sample):
                # A stress test may take the image away, and the gold keeps its pixels.
                self._sizes[sample.id] = frame["size"]
                problems += [f"item {sample.id}: {x}" for x in _misfits(sample, frame["size"])]
            elif space != "pixels":
                raise DataError(
                    f"--coordinates {space} needs the size of each image, and item {sample.id} of "
                    f"{self.name} has none. Put the image there or, in a table of your own, add "
                    "the columns image_width and image_height."
                )
        if problems and isinstance(self.source, Local):
            raise DataError(list_problems(self.name, problems))
        if bare := sum(not sample.images for sample in samples):
            log.warning("%s: %d item(s) name no image, so a model sees none.", self.name, bare)

    # Where the boxes lie

    def _place(self, sample: Sample) -> int:
        """Of the image in whose frame the boxes are read."""
        if (target := sample.data.get("target", 0)) is not None:
            return int(target)
        sizes, stated = map(_size_of, sample.images), tuple(sample.data.get("size") or ())
        return next((place for place, size in enumerate(sizes) if size == stated), 0)

    def _frame(self, sample: Sample, reply: Reply | None = None) -> Frame | None:
        place = self._place(sample)
        file = _size_of(sample.images[place]) if sample.images else None
        if not (size := sample.data.get("size") or self._sizes.get(sample.id) or file):
            return None
        # The images of any worked examples come first.
        shown = len(sample.images[: self.options.max_images])
        seen = reply.image_sizes[-shown:] if reply and place < shown else ()
        resized = seen[place] if len(seen) == shown > place else self.options.resized(file or size)
        return {"size": size, "file": file or size, "resized": resized}

    # Ask

    def turn(self, text: str, images: Sequence[Image]) -> Message:
        sent = [self.options.as_sent(image) if _size_of(image) else image for image in images]
        return super().turn(text, sent)

    def asked(self, sample: Sample) -> str:
        space = self.options.coordinates
        sizes = filter(None, map(_size_of, sample.images[: self.options.max_images]))
        names = ["y1", "x1", "y2", "x2"] if space in Y_FIRST else ["x1", "y1", "x2", "y2"]
        return self.prompt(
            "boxes" if self.finds_all else "box",
            question=QUOTED_BOX.sub(lambda box: self._quoted(box, sample), sample.question),
            scale=scale_of(space, [sent_size(space, size) for size in sizes]),
            form=self._in_form(names),
        )

    def _quoted(self, box: re.Match[str], sample: Sample) -> str:
        """A question's own box is in pixels of the first image."""
        frame = self._frame(sample)
        if frame and sample.images and (file := _size_of(sample.images[0])):
            sides = zip(file, frame["size"], frame["file"], strict=True)
            size = [round(side * drawn / held) for side, drawn, held in sides]
            frame = {"size": size, "file": file, "resized": self.options.resized(file)}
        return self._written([float(number) for number in box.groups()], frame)

    def _written(self, box: Box, frame: Frame | None, *, exact: bool = False) -> str:
        space = self.options.coordinates
        digits = 12 if exact else {"unit": 3, "percent": 1}.get(space, 0)
        numbers = in_space(box, space, frame) if frame else box
        return self._in_form([f"{number:.{digits}f}" for number in numbers])

    def _in_form(self, values: Sequence[str]) -> str:
        return self.prompt("box_form", **dict(zip(FORM_FIELDS, values, strict=True)))

    def _answer(self, sample: Sample, *, exact: bool) -> str:
        frame = self._frame(sample)
        boxes = "\n".join(self._written(gold, frame, exact=exact) for gold in sample.gold) or "[]"
        return f"Answer: {boxes}" if self.options.reasoning else boxes

    def worked_example(self, sample: Sample) -> Sequence[Message]:
        # An example's id may also be an item's.
        example = replace(sample, id="")
        answer = Reply(self._answer(example, exact=False))
        return [self.turn(self.asked(example), example.images), answer.message]

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return [self._answer(sample, exact=True)]

    # Score

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply, declared, golds = replies[-1], self.options.coordinates, sample.gold
        stated = read_boxes(written(reply), cut_off=reply.finish == "length")
        answered, frame = stated is not None, self._frame(sample, reply)
        read = [(box.numbers(declared), box.space(declared)) for box in stated or ()]
        read = read if self.finds_all else read[:1]
        if not frame and any(space != "pixels" for _, space in read):
            answered, read = False, []
        boxes = [in_pixels(box, space, frame) if frame else box for box, space in read]
        scores = overlap_scores(boxes, golds)
        correct = scores["iou_50"] == 1 if golds else answered and not boxes
        if self.finds_all:
            scores |= detection_scores(boxes, golds)
        if frame and golds:
            scores["whole_image_iou"] = overlap_scores([[0, 0, *frame["size"]]], golds)["mean_iou"]
        sizes = [_size_of(image) or frame["size"] for image in sample.images] if frame else []
        details = {
            "boxes": [[round(value, 6) for value in box] for box in boxes],
            "stated_box": read[0][0] if read else None,
            "space": read[0][1] if read else None,
            "frame": frame,
            "target": sample.data.get("target", 0) if sample.images else 0,
            "image_sizes": sizes,
            **cut_short(reply, answered=answered and self.finds_all),
        }
        prediction = _shown(boxes) if answered else None
        return Outcome(status_of(reply, answered=answered), prediction, correct, scores, details)

    def metrics(self) -> Mapping[str, Metric]:
        return OVERLAP | DETECTION if self.finds_all else OVERLAP

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary, space = super().reduce(records), self.options.coordinates
        rows = cast(list[BoxRecord], scored(records))
        notes = [f"Boxes are read as {space} (--coordinates), and are not clipped to the image."]
        notes += [AP_NOTE] * self.finds_all
        if unsized := sum(not row["frame"] for row in rows):
            notes.append(
                f"The image's size is unknown in {unsized:,} row(s), so there is no whole-image "
                "baseline. In a table, the columns image_width and image_height give it."
            )
        if copies := sum(_is_of_a_copy(row["frame"]) for row in rows):
            said = f"In {copies:,} row(s) the image has another size than the gold was drawn on"
            summary["warnings"].append(Shareable(f"{said}, so the gold is scaled to it."))
        summary["notes"] += map(Shareable, notes)
        summary["warnings"] += map(Shareable, reading_warnings(rows, space))
        return summary

    # Show and compare

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        return box_view(cast(BoxRecord, record))

    def methods_phrases(self) -> Sequence[str]:
        phrases = [f"boxes read as {self.options.coordinates}"]
        phrases += ["mAP as the mean of each image's 11-point AP"] * self.finds_all
        return [*map(Shareable, phrases), *super().methods_phrases()]

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        return without_the_space(super().comparison_settings())

    def stress_answer(self, record: Record) -> Hashable:
        """Two boxes are hardly ever the same, so only a hit that turns into a miss has flipped."""
        return None if record["prediction"] is None else record["correct"]


def _size_of(image: Image) -> Size | None:
    """Replies that were made elsewhere are scored without their images."""
    with suppress(ImageError):
        return image.size() if image.exists() else None
    return None


def _misfits(sample: Sample, size: Size) -> Iterator[str]:
    if sample.data.get("target", 0) is None and len(set(map(_size_of, sample.images))) > 1:
        yield "its images differ in size. Give the number of the gold's image as target_image"
        return
    for gold in sample.gold:
        if lies_outside(gold, size):
            yield f"the gold box {gold} lies outside its image of {size[0]}×{size[1]}. Write {FORM}"


def _is_of_a_copy(frame: Frame | None) -> bool:
    return frame is not None and list(frame["size"]) != list(frame["file"])


def _shown(boxes: Sequence[Box]) -> str:
    rounded = [[round(value, 1) for value in box] for box in boxes]
    return json.dumps(rounded[0] if len(rounded) == 1 else rounded).replace(".0", "")
