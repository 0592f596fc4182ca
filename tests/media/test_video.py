import os
import random
import shutil
import sys
import zlib
from contextlib import suppress

import av
import numpy as np
import pytest

from facetruth import FacetruthError, open_media
from facetruth.media import packets, video, write_video
from tests.support import clips


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program to make the clips")
    folder = tmp_path_factory.mktemp("awkward")
    clips.make_all(folder)
    return folder


def plain_decode(path):
    sums = []
    with av.open(path) as container:
        packets = list(container.demux(video=0))
        if packets[-2].is_corrupt:  # half a picture is not a good frame
            del packets[-2]
        for packet in packets:
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    image = np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
                    sums.append(zlib.crc32(image.tobytes()))
    return sums


def assert_exact(path, jumps):
    expected = plain_decode(path)
    with open_media(path) as media, media.clone(cache_bytes=0) as forgetful:
        assert [zlib.crc32(image) for image in media] == expected
        for index in [*random.Random(1).sample(range(len(media)), jumps), -1, -2, -3, 0]:
            assert zlib.crc32(forgetful[index]) == expected[index], index
        return media


@pytest.mark.parametrize("name", clips.READABLE)
def test_every_frame_is_the_one_a_plain_decode_gives(awkward, name):
    media = assert_exact(awkward / name, jumps=25)
    if name in clips.SOUND:
        assert not media.notice
    if name in clips.TRUNCATED:
        assert f"cut short or damaged; showing the {len(media)} frames" in media.notice


@pytest.mark.parametrize("name", ["sideways movie.mov", "vertical_video_from_iphone.mov"])
def test_phone_clips_stand_upright(data, name):
    width, height = assert_exact(data / "video" / name, jumps=1).size()
    assert height > width


def test_a_blurred_clone_gives_the_same_frames_in_the_same_place(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", map(clips.draw, range(40)))
    monkeypatch.setattr(video, "_ENOUGH_KEPT", 10**6)  # as if the frames were large
    with open_media(tmp_path / "a.mp4") as media, media.clone(200_000, blur=2) as blurred:
        for index in reversed(range(40)):
            assert clips.read_number(blurred[index]) == index
            assert 0 < np.abs(blurred[index] - media[index].astype(int)).mean() < 8


def test_frames_carry_their_numbers_and_times(awkward):
    with open_media(awkward / "vfr.mp4") as media:
        assert [clips.read_number(media[i]) for i in (90, 41, 40, 0)] == [90, 41, 40, 0]
        assert media.time(41) - media.time(40) == pytest.approx(0.1)
        with pytest.raises(IndexError):
            media[120]


@pytest.mark.parametrize("content", [b"", b"plain text\n" * 200, b"#EXTM3U\n#EXTINF:1,\na.ts\n"])
@pytest.mark.parametrize("name", ["notes.txt", "clip.mp4", "list.m3u8"])
def test_what_is_no_video_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FacetruthError, match=f"{name}: this is not a video"):
        open_media(tmp_path / name)


def test_a_recording_without_its_index_says_so(awkward):
    with pytest.raises(FacetruthError, match="index is lost"):
        open_media(awkward / "no_moov.mp4")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
@pytest.mark.parametrize("name", ["顔 é.mp4", "http:x %d.mp4", "-i.mp4", os.fsdecode(b"\xff.mp4")])
def test_any_file_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / name, map(clips.draw, range(5)))
    monkeypatch.chdir(tmp_path)
    with open_media(name) as media:
        assert clips.read_number(media[3]) == 3


def test_a_slow_index_is_kept_until_the_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(packets, "_WORTH_CACHING_SECONDS", -1)
    path = tmp_path / "clip.mp4"
    write_video(path, map(clips.draw, range(5)))
    first = open_media(path).fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(packets, "_build", None)
        assert open_media(path).fingerprint == first
    write_video(path, map(clips.draw, range(1, 6)))
    assert open_media(path).fingerprint != first
