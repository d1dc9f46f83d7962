import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from edge.errors import EdgeError
from edge.picture import Picture

_ROWS, _COLUMNS = np.mgrid[:48, :80]
RGB = np.dstack([_ROWS * 5, _COLUMNS * 3, 255 - _ROWS - 2 * _COLUMNS]).astype(np.uint8)
BGR = RGB[..., ::-1]
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.transpose(1, 0, 2),
    6: np.rot90(RGB),
    7: RGB[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(RGB, -1),
}


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", ["JPG", "png", "bmp", "tiff", "webp", "HEIC"])
def test_every_format_gives_the_same_pixels(tmp_path, suffix):
    path = tmp_path / f"pièce 1.{suffix}"
    Image.fromarray(RGB).save(path, quality=95) if suffix != "tiff" else Image.fromarray(RGB).save(path)
    assert difference(Picture.from_file(path).read(), BGR) < 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation_is_undone(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"turned.{suffix}"
    Image.fromarray(STORED[orientation]).save(path, exif=exif.tobytes() if suffix != "tiff" else exif)
    picture = Picture.from_file(path)
    assert picture.size == (80, 48)
    assert difference(picture.read(4), cv2.resize(BGR, (20, 12), interpolation=cv2.INTER_AREA)) < 6
    assert difference(picture.read(), BGR) < 4


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("channels", [np.s_[..., 1], np.s_[...]])
def test_sixteen_bits_are_scaled(tmp_path, suffix, channels):
    cv2.imwrite(str(tmp_path / f"deep.{suffix}"), BGR[channels].astype(np.uint16) * 257)
    assert np.array_equal(Picture.from_file(tmp_path / f"deep.{suffix}").read()[channels], BGR[channels])


def test_what_alpha_hides_stays_hidden(tmp_path):
    Image.fromarray(np.dstack([RGB, np.where(_COLUMNS < 40, 255, 0).astype(np.uint8)])).save(tmp_path / "cut.png")
    bgr = Picture.from_file(tmp_path / "cut.png").read()
    assert np.array_equal(bgr[:, :40], BGR[:, :40])
    assert (bgr[:, 40:] == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tiff", "webp", "heic"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.7])
def test_a_truncated_file_is_an_error_that_names_it(tmp_path, suffix, kept):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(EdgeError, match=f"cut.{suffix}: .*damaged"):
        Picture.from_file(path).read(2)


@pytest.mark.parametrize("side", [12_000, 16_000, 60_000])
def test_a_small_file_that_claims_a_huge_picture_is_refused(tmp_path, side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))))
    with pytest.raises(EdgeError, match=r"huge.png: has over 120 million pixels"):
        Picture.from_file(tmp_path / "huge.png").read()


def test_a_region_is_cropped_then_reduced():
    expected = cv2.resize(BGR[8:40, 20:60], (10, 8), interpolation=cv2.INTER_AREA)
    assert np.array_equal(Picture.from_bgr(BGR).read(4, (20, 8, 40, 32)), expected)


def test_sizes_round_up_as_in_the_mahogany_paper():
    picture = Picture.from_bgr(np.zeros((1968, 4160, 3), np.uint8))
    assert picture.read(picture.shrink_to(832)).shape == (394, 832, 3)
