import fractions

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cosmofast._imaging.kinds import is_image_file, is_video_file
from cosmofast._imaging.sources import as_pixels
from cosmofast._imaging.video import read_frames
from cosmofast.errors import ImageError
from synthetic.faces import draw_face

PICTURE = draw_face(np.random.default_rng(0))[:144, :160]
TICKS = list(range(30))


def write(path, ticks=TICKS, codec="libx264", turn=None, **options):
    pixel_format = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 25, {"g": "12"}, width=160, height=144, pix_fmt=pixel_format)
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        for tick in ticks:
            noise = np.random.default_rng(tick).integers(0, 24, PICTURE.shape, np.uint8)
            frame = av.VideoFrame.from_ndarray(PICTURE // 8 * 7 + noise, "rgb24")
            frame.pts, frame.time_base = tick, fractions.Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def times(path):
    frames = list(read_frames(path))
    assert all(frame.pixels is not None for frame in frames)
    return [round(25 * frame.seconds) for frame in frames]


KINDS = {
    "a.mp4": "libx264",
    "a.mkv": "libx264",
    "a.mts": "libx264",
    "a.h264": "libx264",
    "a.mjpeg": "mjpeg",
    "a.avi": "mpeg4",
}


@pytest.mark.parametrize(("name", "codec"), KINDS.items())
def test_whole_files_under_any_name(tmp_path, name, codec):
    write(tmp_path / name, codec=codec)
    path = str((tmp_path / name).rename(tmp_path / "recording"))
    assert (is_video_file(path), is_image_file(path), times(path)) == (True, False, TICKS)
    with pytest.raises(ImageError, match="is a video"):
        as_pixels(path)


@pytest.mark.parametrize(("name", "codec"), KINDS.items())
def test_half_a_file_is_named(tmp_path, name, codec):
    path = write(tmp_path / name, codec=codec, **{"movflags": "faststart"} if name == "a.mp4" else {})
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: (tmp_path / name).stat().st_size // 2])
    with pytest.raises(ImageError, match="truncated"):
        list(read_frames(path))


def test_a_variable_rate(tmp_path):
    assert times(write(tmp_path / "a.mkv", [0, 1, 2, 30, 31, 90])) == [0, 1, 2, 30, 31, 90]


def test_a_file_trimmed_without_encoding_it_again(tmp_path):
    with av.open(write(tmp_path / "a.mp4")) as whole, av.open(tmp_path / "b.mp4", "w") as trimmed:
        stream = trimmed.add_stream_from_template(whole.streams.video[0])
        for packet in (packet for packet in whole.demux() if packet.size):
            cut = round(8 / 25 / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts - cut, packet.dts - cut, stream
            trimmed.mux(packet)
    assert times(str(tmp_path / "b.mp4")) == TICKS[:-8]


def test_damage_spoils_the_frames_up_to_the_next_key_frame(tmp_path):
    with av.open(write(tmp_path / "a.mp4")) as container:
        key = [packet for packet in container.demux() if packet.is_keyframe][1]
    data = bytearray((tmp_path / "a.mp4").read_bytes())
    data[key.pos + 200 : key.pos + key.size] = bytes(key.size - 200)
    (tmp_path / "a.mp4").write_bytes(data)
    frames = []
    with pytest.raises(ImageError, match="damaged"):
        frames.extend(read_frames(str(tmp_path / "a.mp4")))
    whole = sorted(round(25 * frame.seconds) for frame in frames if frame.pixels is not None)
    assert whole == TICKS[:12] + TICKS[24:]


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_turned_as_a_player_turns_them(tmp_path, degrees, mirrored):
    stored = next(read_frames(write(tmp_path / "a.mp4", [0]))).pixels
    shown = next(read_frames(write(tmp_path / "b.mp4", [0], turn=(degrees, mirrored)))).pixels
    assert_array_equal(shown, np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1])


def test_text_is_no_video(tmp_path):
    (tmp_path / "notes.txt").write_text("Enrolment, March\n" * 200)
    assert not is_video_file(str(tmp_path / "notes.txt"))
