"""Volumes and video in the form that a model takes: numbered images, or a video part.

This happens before the call key is made, so the key covers the labels and every slice.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from medgauge.models.local.plain_text import joined
from medgauge.utils.media import Image
from medgauge.utils.media.resized import Resized
from medgauge.utils.media.volumes.manner import Frames
from medgauge.utils.types import Capability, Message, Part, Reply, Video, Volume


def unfolded(message: Message, able: Collection[Capability]) -> Message:
    """A turn without a volume or a video stays as it is."""
    if all(isinstance(part, str) for part in message.parts):
        return message
    forms = [_form(part, able) for part in message.parts]
    if not any(forms):
        return message
    pairs = zip(forms, message.parts, strict=True)
    return Message(message.role, tuple(joined([p for form, own in pairs for p in form or [own]])))


def with_folded_sizes(
    reply: Reply, messages: Sequence[Message], able: Collection[Capability]
) -> Reply:
    """A kind that reads `image_sizes` expects one for each image that it sent."""
    if not reply.image_sizes:
        return reply
    forms = (_form(part, able) or [part] for message in messages for part in message.parts)
    counts = [sum(isinstance(part, Image | Video) for part in form) for form in forms]
    *starts, total = accumulate(filter(None, counts), initial=0)
    if total == len(starts) or total != len(reply.image_sizes):
        return reply
    return replace(reply, image_sizes=[reply.image_sizes[start] for start in starts])


def _form(part: Part, able: Collection[Capability]) -> Sequence[Part] | None:
    """A kind may also make a Volume or a Video itself, which a model that can take it gets."""
    match part:
        case Image() if frames := part.unfolded():
            if frames.seconds and frames.manner.fps and "video" in able:
                fps = (len(frames.seconds) - 1) / (frames.seconds[-1] - frames.seconds[0])
                return [Video(frames.pictures, round(fps, 6))]
            return list(_numbered(frames))
        case Volume() if "volumes" not in able:
            return list(_numbered(Frames(part.slices)))
        case Video() if "video" not in able:
            seconds = [number / part.fps for number in range(len(part.frames))]
            return list(_numbered(Frames(part.frames, seconds)))
    return None


def _numbered(frames: Frames) -> Iterator[Part]:
    manner = frames.manner
    for number, picture in enumerate(frames.pictures, 1):
        shown = Resized(picture, (manner.side, manner.side)) if manner.side else picture
        if frames.seconds:
            yield from (f"Frame {number} ({frames.seconds[number - 1]:.2f} s): ", shown, "\n")
        elif manner.label_after:
            yield from (shown, f"{manner.label_after.format(number)}\n")
        else:
            yield from (f"Slice {number}: ", shown, "\n")
