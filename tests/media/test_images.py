import numpy as np
import PIL.Image
import pytest

from facetruth import FacetruthError, open_media
from facetruth.media import FolderOfClips, find_clips, image_size, read_image, write_image
from tests.support.clips import draw, read_number


def put(folder, *names):
    for number, name in enumerate(names):
        write_image(folder / name, draw(number))


@pytest.mark.parametrize(
    ("name", "picture", "colour"),
    [
        ("grey.png", PIL.Image.new("L", (8, 6), 100), (100, 100, 100)),
        ("deep.png", PIL.Image.new("I;16", (8, 6), 100 * 257), (100, 100, 100)),
        ("deep.tif", PIL.Image.new("I;16", (8, 6), 100 * 257), (100, 100, 100)),
        ("alpha.png", PIL.Image.new("RGBA", (8, 6), (0, 0, 255, 128)), (127, 127, 255)),
        ("print.jpg", PIL.Image.new("CMYK", (8, 6), (0, 255, 255, 0)), (255, 0, 0)),
        ("palette.gif", PIL.Image.new("RGB", (8, 6), (0, 255, 0)), (0, 255, 0)),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, name, picture, colour):
    picture.save(tmp_path / name)
    image = open_media(tmp_path / name)[0]
    assert (image.shape, image.dtype) == ((6, 8, 3), np.uint8)
    assert image[3, 4].tolist() == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("name", ["side.jpg", "side.png", "side.tif", "side.webp"])
def test_exif_rotation_is_applied(tmp_path, name):
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(np.rot90(draw(37))).save(tmp_path / name, exif=exif)
    assert read_number(read_image(tmp_path / name)) == 37
    assert image_size(tmp_path / name) == (160, 120)


def test_nested_stills_are_in_natural_order(tmp_path):
    put(tmp_path, "a2.jpg", "A10.JPG", "sub/ü 1.png", ".hidden.jpg", "x.facetruth/thumb.jpg")
    media = open_media(tmp_path)
    assert media.names == ["a2.jpg", "A10.JPG", "sub/ü 1.png"]
    assert not media.is_sequence
    assert open_media(tmp_path, sequence=True).is_sequence


@pytest.mark.parametrize(
    "names",
    [["img/0300.jpg", "img/0301.jpg"], ["img1/1.jpg", "img1/2.jpg"], ["000001.jpg", "000002.jpg"]],
)
def test_known_layouts_are_sequences(tmp_path, names):
    put(tmp_path / "clip", *names)
    (tmp_path / "clip" / "groundtruth_rect.txt").touch()
    media = open_media(tmp_path / "clip")
    assert media.is_sequence
    assert read_number(media[1]) == 1
    assert not open_media(tmp_path / "clip", sequence=False).is_sequence
    assert find_clips(tmp_path) == [tmp_path / "clip"]
    with pytest.raises(FolderOfClips):
        open_media(tmp_path)


def test_a_damaged_image_is_named(tmp_path):
    put(tmp_path, "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:900])
    with pytest.raises(FacetruthError, match=r"b\.jpg: the image is damaged"):
        open_media(tmp_path)[1]


@pytest.mark.parametrize(
    ("size", "limit"), [(b"90000 90000", "150 megapixels"), (b"9000000 1", "65,535 pixels a side")]
)
def test_an_oversized_image_is_refused_before_decoding(tmp_path, size, limit):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %b 255 " % size)
    with pytest.raises(FacetruthError, match=f"limit of {limit}"):
        open_media(tmp_path / "huge.pgm")
