"""A video's frames, by their place in the order of display.

Frame rates mislead (29.97, or variable), so frames are found by the time stamps of the packets,
which are listed once for each video without being decoded.
"""

import threading
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
import PIL.Image
from av.container import InputContainer

from medgauge.utils.errors import ImageError
from medgauge.utils.media.display import in_rgb, square_size
from medgauge.utils.media.limits import MAX_PIXELS, checked_index, checked_size
from medgauge.utils.media.volumes.layout import Layout

DAMAGE = (av.FFmpegError, UnicodeDecodeError)

# FFmpeg also opens playlists, which may name any other file or address.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,h264,hevc,m4v,asf,flv,mxf,ogg"
_LISTING = threading.Lock()
_USUAL_RATE = 25
"""As FFmpeg plays a stream that states none."""


@dataclass(frozen=True)
class _Timeline:
    count: int
    stamps: Sequence[int]
    """Of each frame in the order of display. Empty where the file's own cannot be trusted."""
    keys: Sequence[int]
    upright_size: tuple[int, int]
    tick: float
    """The seconds in a unit of the stamps or, without those, in a frame."""


def size(source: Path, index: int | None) -> tuple[int, int]:
    timeline = _timeline(source)
    _frame_number(timeline, index)
    return timeline.upright_size


def load(source: Path, index: int | None) -> PIL.Image.Image:
    timeline = _timeline(source)
    number = _frame_number(timeline, index)
    frame = _by_seeking(source, timeline, number) or _from_the_start(source, timeline, number)
    if frame is None or frame.is_corrupt:
        raise ImageError(f"frame {number} is damaged")
    picture = PIL.Image.fromarray(frame.to_ndarray(format="rgb24"))
    if frame.rotation:
        picture = picture.rotate(frame.rotation, expand=True)
    return in_rgb(picture, timeline.upright_size)


def layout(source: Path) -> Layout:
    timeline = _timeline(source)
    ticks = timeline.stamps or range(timeline.count)
    seconds = array("d", ((tick - ticks[0]) * timeline.tick for tick in ticks))
    return Layout(range(timeline.count), seconds=seconds, units="other")


def _frame_number(timeline: _Timeline, index: int | None) -> int:
    return checked_index(timeline.count // 2 if index is None else index, timeline.count, "frame")


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    options = {"format_whitelist": _CONTAINERS}
    # Not `options`, with which PyAV can crash on an MPEG program stream.
    with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as video:
        if not video.streams.video or video.streams.video[0].codec_context is None:
            raise ImageError("it holds no video that can be decoded")
        decoder = video.streams.video[0].codec_context
        checked_size(decoder.width or 1, decoder.height or 1)
        # Frames may grow in the middle of a stream.
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        yield video


def _timeline(path: Path) -> _Timeline:
    stat = path.stat()
    with _LISTING:
        return _list_frames(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=128)
def _list_frames(path: Path, *_version: int) -> _Timeline:
    with _opened(path) as video:
        upright_size = _upright_size(video)
        stream = video.streams.video[0]
        rate, tick = stream.guessed_rate or _USUAL_RATE, float(stream.time_base or 0)
        # AVI stamps packets in the order of storage, which B-frames depart from.
        in_storage_order = video.format.name == "avi" and stream.has_b_frames
    with _opened(path) as video:
        packets = [
            (packet.pts, packet.is_keyframe, packet.is_discard)
            for packet in video.demux(video=0)
            if packet.size
        ]
    shown = [stamp for stamp, _, discarded in packets if not discarded]
    stamps = sorted({stamp for stamp in shown if stamp is not None})
    keys = sorted(stamp for stamp, is_key, _ in packets if is_key and stamp is not None)
    if in_storage_order or len(stamps) < len(shown) or not keys:
        return _Timeline(len(shown), (), (), upright_size, float(1 / rate))
    # A cut stream may begin with frames that lack their key frame, and are never shown.
    stamps = [stamp for stamp in stamps if stamp >= keys[0]]
    return _Timeline(len(stamps), array("q", stamps), array("q", keys), upright_size, tick)


def _upright_size(video: InputContainer) -> tuple[int, int]:
    stream = video.streams.video[0]
    frame = next(video.decode(stream), None)
    if frame is None:
        raise ImageError("it has no frames")
    width, height = square_size(frame.width, frame.height, float(stream.sample_aspect_ratio or 1))
    return (height, width) if frame.rotation % 180 == 90 else (width, height)


def _by_seeking(path: Path, timeline: _Timeline, number: int) -> av.VideoFrame | None:
    if not timeline.stamps:
        return None
    stamp = timeline.stamps[number]
    after = bisect_right(timeline.keys, stamp)
    # Some containers land beyond the key frame that is asked for, so earlier ones are tried too.
    for key in reversed(timeline.keys[max(after - 3, 0) : after]):
        with _opened(path) as video:
            video.seek(key, stream=video.streams.video[0])
            if frame := _decode_until(video, stamp):
                return frame
    return None


def _from_the_start(path: Path, timeline: _Timeline, number: int) -> av.VideoFrame | None:
    with _opened(path) as video:
        if timeline.stamps:
            return _decode_until(video, timeline.stamps[number])
        return next(islice(video.decode(video=0), number, None), None)


def _decode_until(video: InputContainer, stamp: int) -> av.VideoFrame | None:
    """Nothing if the frame is passed, or if no key frame came before it to build it from."""
    keyed = False
    for packet in video.demux(video=0):
        keyed = keyed or (packet.is_keyframe and packet.pts is not None and packet.pts <= stamp)
        if packet.is_keyframe and not keyed:
            return None
        for frame in packet.decode() if keyed else ():
            if isinstance(frame, av.VideoFrame) and frame.pts is not None and frame.pts >= stamp:
                return frame if frame.pts == stamp else None
    return None
