import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from edge.decoding import encode
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.learn.dataset import read_classes
from edge.learn.teach import teach_classifier
from edge.picture import Picture
from tests.frames import camera_frame
from tests.parts import part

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


@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
def test_an_mjpeg_frame_is_decoded_as_opencv_does_and_needs_its_buffer_no_more(shrink):
    buffer = np.frombuffer(encode(BGR, "jpeg"), np.uint8).copy()
    expected = cv2.imdecode(buffer, getattr(cv2, f"IMREAD_REDUCED_COLOR_{shrink}", cv2.IMREAD_COLOR))
    picture = Picture.from_jpeg(buffer)
    buffer[:] = 0
    assert picture.size == (80, 48)
    assert difference(picture.read(shrink), expected) < 0.5


@pytest.mark.parametrize("kept", [0, 0.01, 0.7, 0.99])
def test_a_truncated_mjpeg_frame_is_an_error_only_when_it_is_read(kept):
    data = encode(part("good", 0), "jpeg")
    picture = Picture.from_jpeg(data[: int(kept * len(data))], "usb:0")
    assert picture.mm_per_pixel is None
    with pytest.raises(EdgeError, match=r"usb:0: .*damaged"):
        picture.read(2)


@pytest.mark.parametrize("kind", ["png", "jpeg"])
@pytest.mark.parametrize("scale", [None, 1 / 3, 2, np.float32(0.25), 5e-5])
def test_a_saved_picture_keeps_its_pixels_and_its_scale(tmp_path, kind, scale):
    (path := tmp_path / f"crop.{kind}").write_bytes(encode(BGR, kind, scale))
    picture = Picture.from_file(path)
    assert picture.mm_per_pixel == scale
    assert difference(picture.read(), BGR) <= (2 if kind == "jpeg" else 0)
    assert difference(cv2.imread(str(path)), picture.read()) < 0.5
    picture.mm_per_pixel = 7
    assert picture.mm_per_pixel == 7


def test_no_scale_is_taken_from_dpi_a_resized_copy_or_a_missing_file(tmp_path):
    (tmp_path / "crop.jpg").write_bytes(encode(BGR, "jpeg", 0.1))
    with Image.open(tmp_path / "crop.jpg") as image:
        image.resize((40, 24)).save(tmp_path / "half.jpg", comment=image.info["comment"])
    Image.fromarray(RGB).save(tmp_path / "scan.png", dpi=(300, 300))
    for name in ("half.jpg", "scan.png", "missing.png"):
        assert Picture.from_file(tmp_path / name).mm_per_pixel is None


def test_the_scale_costs_no_further_open(tmp_path):
    (path := tmp_path / "crop.jpg").write_bytes(encode(BGR, "jpeg", 0.1))
    picture = Picture.from_file(path)
    assert picture.size == (80, 48)
    path.unlink()
    assert picture.mm_per_pixel == 0.1


@pytest.mark.parametrize("full_range", [True, False])
def test_a_recipe_taught_from_saved_frames_gives_the_same_verdicts_on_the_buffers(tmp_path, full_range):
    def saved(label, seed):
        large = cv2.resize(part(label, seed), (900, 900)) if seed == 12 else part(label, seed)  # read reduced
        live = camera_frame(large, "yuv420", full_range)[0]
        (path := tmp_path / label / f"{seed}.png").parent.mkdir(exist_ok=True)
        path.write_bytes(encode(live.read(), "png"))
        return live, Picture.from_file(path)

    labels = ("good", "spotted", "scratched")
    for label in labels:
        for seed in range(12):
            saved(label, seed)
    inspector = Inspector(teach_classifier(read_classes(tmp_path)).recipe)
    for label in labels:
        for seed in range(12, 18):
            live, from_file = map(inspector.inspect_part, saved(label, seed))
            assert (live.outcome, live.label) == (from_file.outcome, from_file.label)
            assert live.label == label or seed == 12


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_saved_picture_is_known_as_corrected_without_a_scale(tmp_path, kind):
    (saved := tmp_path / f"saved.{kind}").write_bytes(encode(BGR, kind))
    cv2.imwrite(str(raw := tmp_path / f"raw.{kind}"), BGR)
    assert Picture.from_file(saved).is_corrected and Picture.from_file(saved).mm_per_pixel is None
    assert not Picture.from_file(raw).is_corrected
