"""A video part as Qwen's processors take it, under transformers or vLLM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from medgauge.utils.media import Image
from medgauge.utils.types import Json, Message, Request, Video

if TYPE_CHECKING:
    from medgauge.utils.media.display import Array

MARK = "<|vision_start|><|video_pad|><|vision_end|>"
"""What Qwen's chat templates write. We write it ourselves, since plain text needs it too."""
FEWEST_TOKENS, MOST_TOKENS = 128, 768
"""For each pair of frames, as in Qwen's own tools."""
VIDEO_TOKENS = 24_576
"""Frames shrink until the whole video fits this, which leaves room in a context of 32,768."""


def with_marks(request: Request) -> Request:
    turns = (
        Message(turn.role, tuple(MARK if isinstance(part, Video) else part for part in turn.parts))
        for turn in request.messages
    )
    return replace(request, messages=tuple(turns))


def tokens_a_pair(video: Video) -> int:
    pairs = (len(video.frames) + 1) // 2
    return min(max(VIDEO_TOKENS // pairs, FEWEST_TOKENS), MOST_TOKENS)


def seen_size(video: Video, processor: Any, max_pixels: int | None) -> tuple[int, int]:
    """A processor's own limit cannot serve: some apply it to a frame, and some to the whole."""
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    side = processor.video_processor.patch_size * processor.video_processor.merge_size
    most = max_pixels or tokens_a_pair(video) * side**2
    least = min(FEWEST_TOKENS * side**2, max_pixels // 4 if max_pixels else most)
    width, height = video.frames[0].size()
    height, width = smart_resize(height, width, side, least, most)
    return width, height


def with_video_sizes(
    request: Request, of_images: Sequence[Sequence[int]], processor: Any, max_pixels: int | None
) -> Sequence[Sequence[int]]:
    """For `Reply.image_sizes`, in which a video counts as one image."""
    if not request.videos:
        return of_images
    sizes, parts = iter(of_images), (part for turn in request.messages for part in turn.parts)
    return [
        seen_size(part, processor, max_pixels) if isinstance(part, Video) else next(sizes)
        for part in parts
        if isinstance(part, Image | Video)
    ]


def decoded(video: Video, processor: Any, max_pixels: int | None) -> tuple["Array", Json]:
    """Its frames at their final size, and the metadata from which the model is told their times.

    Each is shrunk as it is read, since a long video at full size would take gigabytes.
    """
    import numpy as np
    from PIL.Image import Resampling

    width, height = seen_size(video, processor, max_pixels)
    count = len(video.frames)
    pixels = np.empty((count, height, width, 3), np.uint8)
    for number, frame in enumerate(video.frames):
        pixels[number] = np.asarray(frame.load().resize((width, height), Resampling.BICUBIC))
    return pixels, {
        "total_num_frames": count,
        "fps": video.fps,
        "duration": count / video.fps,
        "frames_indices": list(range(count)),
    }
