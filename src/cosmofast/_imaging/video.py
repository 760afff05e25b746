"""Decoding video files: each frame upright and in sRGB, with its time and any damage; and writing one."""

import contextlib
import fractions
import itertools
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import VideoReformatter
from PIL import Image

from .._types import Array, Pixels
from ..errors import ImageError
from .colour_spaces import HDR_TRANSFERS, WIDE_PRIMARIES
from .pixels import array_pixels, check_size
from .stills import DRAWING_MARK

_SRGB_PRIMARIES, _SRGB_TRANSFER = 1, 13


class TimedPixels(NamedTuple):
    seconds: float  # since the first
    pixels: Pixels | None  # None if it is damaged, or predicted from one that is


def _open(path: str, kind: str | None = None) -> av.container.InputContainer:
    # An absolute path and no other protocol, so that neither a name nor a playlist can be a URL.
    options = {"protocol_whitelist": "file"}
    return av.open(os.path.abspath(path), "r", kind, container_options=options)


def has_video(path: str) -> bool:
    """FFmpeg also opens stills, text and a song's cover, which are none."""
    with contextlib.suppress(av.FFmpegError), _open(path) as container:
        if container.format.name.endswith(("_pipe", "image2", "tty")):
            return holds_several_jpegs(path)
        return any(
            av.stream.Disposition.attached_pic not in each.disposition for each in container.streams.video
        )
    return False


def holds_several_jpegs(path: str) -> bool:
    with contextlib.suppress(av.FFmpegError), _open(path, "mjpeg") as container:
        return sum(bytes(packet)[:2] == b"\xff\xd8" for packet in itertools.islice(container.demux(), 2)) == 2
    return False


def read_frames(path: str) -> Iterator[TimedPixels]:
    """Yield all that can be read; then raise ImageError if any of the file was lost."""
    faults: list[str] = []
    try:
        with _noting_errors(faults):
            container = _open(path)
    except av.FFmpegError as error:
        raise ImageError(f"the file is not a video that can be read: {error.strerror}") from None
    with container:
        if container.metadata.get("comment") == DRAWING_MARK.decode():
            raise ImageError("the file is a drawing by 'cosmofast detect --annotate', not a recording")
        if not container.streams.video:
            raise ImageError("the file is not a video that can be read: it has no pictures")
        stream = cast(av.VideoStream, container.streams.best("video"))
        reformatter, step = VideoReformatter(), 1 / float(stream.guessed_rate or 25)
        start, count = None, 0
        for frame, whole in _decode(stream, _packets(container, stream, faults), faults):
            seconds = (
                count * step if frame.pts is None else float(frame.time or 0)
            )  # a raw stream has only a rate
            start = seconds if start is None else start
            yield TimedPixels(round(seconds - start, 6), _pixels(frame, reformatter) if whole else None)
            count += 1
        if container.format.name == "mpegts" and _ends_within_a_packet(path):
            faults.append("it ends within a packet")
    if faults:
        raise ImageError(f"the video is truncated or damaged: {faults[0]}; {count:,} frames were read")
    if not count:
        raise ImageError("the file is not a video that can be read: it has no frames")


def _ends_within_a_packet(path: str) -> bool:
    """A transport stream states no length, but its packets have 188 or 204 bytes and begin with a G."""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 204, 0))
        return b"G" not in file.read(17)[::16]


@contextlib.contextmanager
def _noting_errors(faults: list[str]) -> Iterator[None]:
    """Matroska's reader skips what is broken, and says so only in FFmpeg's log."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture(local=False) as lines:
            yield
    finally:
        av.logging.set_level(level)
    faults += [message.strip() for _, source, message in lines if source.startswith("matroska")]


def _packets(
    container: av.container.InputContainer, stream: av.VideoStream, faults: list[str]
) -> Iterator[av.Packet]:
    packets, count, last_is_cut = container.demux(), 0, False
    try:
        while True:
            with _noting_errors(faults):
                packet = next(packets, None)
            if packet is None:
                break
            if packet.size:
                last_is_cut = packet.is_corrupt
                if packet.stream_index == stream.index:
                    count += 1
                    yield packet
    except av.FFmpegError as error:
        faults.append(str(error.strerror))
    # An MP4's index lists what it should hold, even if it was trimmed or its rate varies.
    if last_is_cut or (container.format.name.startswith("mov") and count < len(stream.index_entries)):
        faults.append("it ends early")


def _decode(
    stream: av.VideoStream, packets: Iterator[av.Packet], faults: list[str]
) -> Iterator[tuple[av.VideoFrame, bool]]:
    """Each frame, and whether it is whole. Decoders paint over what is lost, which must not be judged."""
    codec = stream.codec_context
    if codec is None:
        raise ImageError("the file is not a video that can be read: its codec is unknown")
    check_size(codec.width, codec.height)
    codec.thread_count = 1  # on more, H.264 does not notice a frame that is cut short
    if codec.name != "h264":  # which marks damaged frames itself, and would fail on a clean cut's first ones
        codec.options = {"err_detect": "explode"}
    key = -1  # the number of the last key frame's packet
    first_lost: dict[int, int] = {}  # after each of those
    waiting: dict[int, tuple[int, int]] = {}  # by time, as frames come out in another order
    for number, packet in enumerate(itertools.chain(packets, [None])):
        if packet is not None:
            key = number if packet.is_keyframe else key
            if packet.pts is not None:
                waiting[packet.pts] = key, number
        try:
            frames = codec.decode(packet)
        except av.FFmpegError:
            if key >= 0:  # a recording may begin between key frames
                first_lost.setdefault(key, number)
                faults.append("a frame cannot be decoded")
            continue
        for frame in frames:
            its_key, its_number = (
                (key, number) if frame.pts is None else waiting.pop(frame.pts, (key, number))
            )
            if frame.is_corrupt:
                first_lost[its_key] = min(first_lost.get(its_key, its_number), its_number)
                faults.append("a frame is incomplete")
            frame.time_base = stream.time_base
            yield frame, its_number < first_lost.get(its_key, math.inf)


def _pixels(frame: av.VideoFrame, reformatter: VideoReformatter) -> Pixels:
    planes = frame.format.components
    if len(planes) == 1 and not frame.format.has_palette:
        shown = reformatter.reformat(frame, format="gray16le" if planes[0].bits > 8 else "gray")
    elif frame.color_primaries in WIDE_PRIMARIES or frame.color_trc in HDR_TRANSFERS:
        shown = reformatter.reformat(
            frame, format="rgb24", dst_color_trc=_SRGB_TRANSFER, dst_color_primaries=_SRGB_PRIMARIES
        )
    else:
        shown = reformatter.reformat(frame, format="rgb24")
    return array_pixels(_upright(shown.to_ndarray(), frame))


def _upright(array: Array, frame: av.VideoFrame) -> Array:
    """Phones store the sensor's rows, and a matrix that turns or mirrors them for display."""
    matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
    if matrix is None:
        return array
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        array, a, d = array.swapaxes(0, 1), c, b
    for axis in (axis for axis, sign in enumerate((d, a)) if sign < 0):
        array = np.flip(array, axis)
    return array


class Film:
    """An MP4 of drawings, in fragments, so that what was written plays even if the run is killed."""

    def __init__(self, path: Path) -> None:
        options = {"movflags": "frag_keyframe+empty_moov"}
        self._container = av.open(os.path.abspath(path), "w", "mp4", options=options)
        self._container.metadata["comment"] = DRAWING_MARK.decode()
        self._stream: av.VideoStream | None = None
        self._last = -1

    def add(self, picture: Image.Image, seconds: float) -> None:
        tick = fractions.Fraction(1, 1000)
        if self._stream is None:
            self._stream = self._container.add_stream("h264", 30, {"preset": "veryfast"})
            codec = self._stream.codec_context
            codec.width, codec.height = (side + side % 2 for side in picture.size)
            codec.pix_fmt, codec.time_base = "yuv420p", tick
        frame = av.VideoFrame.from_ndarray(np.asarray(picture), "rgb24")
        self._last = max(round(seconds / tick), self._last + 1)
        frame.pts, frame.time_base = self._last, tick
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()
