"""Picture files to upright 8-bit BGR, within stated limits, and back."""

import io
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from edge.arrays import Array
from edge.errors import EdgeError
from edge.files import printable

MAX_PIXELS = 120_000_000  # above a phone's 108 MP mode
MAX_FILE_BYTES = 512 * 2**20
_FORMATS = ("JPEG", "PNG", "BMP", "HEIF", "TIFF", "WEBP", "GIF", "PPM", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_JPEG_QUALITY = 95
_JPEG_BLOCK_BYTES = 2**22  # libjpeg slows down near the end of each block that it is fed, and each takes the GIL
# Our note in a file's comment, with its version. Editors keep comments, so it names the size for which it holds.
_SCALE_NOTE = "edge 1: {} mm per pixel at {}x{}, 1/{} of the original"
_SCALE_PATTERN = re.compile(_SCALE_NOTE.format(r"(\d+(?:\.\d+)?(?:e-\d+)?)", *[r"([1-9]\d{0,5})"] * 3))

register_heif_opener(thumbnails=False)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `opened` applies our own limit


class Encoded(NamedTuple):
    """A file's bytes in memory, and what to call them in an error."""

    name: str
    data: bytes


class Header(NamedTuple):
    size: tuple[int, int]  # width and height after EXIF rotation
    mm_per_pixel: float | None  # 0 in a file of ours that does not know it
    reduced: int = 1  # how many times smaller a station saved it than it saw it


def read_header(file: Path | Encoded) -> Header:
    with opened(file) as image:
        # Pillow turns a TIFF's size by itself.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return Header((image.height, image.width) if turned else image.size, *_noted_scale(image))


def encode(bgr: Array, kind: Literal["png", "jpeg"], mm_per_pixel: float | None = None, reduced: int = 1) -> bytes:
    """A file's bytes, with the scale in a comment that `read_header` gives back."""
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY] if kind == "jpeg" else []
    data = cv2.imencode(f".{kind}", bgr, options)[1].data
    note = _SCALE_NOTE.format(float(mm_per_pixel or 0), bgr.shape[1], bgr.shape[0], reduced).encode()
    if kind == "jpeg":
        at, segment = 4 + int.from_bytes(data[4:6]), b"\xff\xfe" + (len(note) + 2).to_bytes(2) + note  # after JFIF
    else:
        chunk = b"tEXtcomment\0" + note
        at, segment = 33, (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)  # after IHDR
    return b"".join((data[:at], segment, data[at:]))


def decode(file: Path | Encoded, shrink: float = 1) -> tuple[Array, int]:
    """The pixels, and how many times the decoder reduced them: a JPEG is far cheaper at up to `shrink` times less."""
    with opened(file) as image:
        width, height = image.size
        drafted = image.draft(None, (math.ceil(width / shrink), math.ceil(height / shrink)))
        reduced = round(width / drafted[1][2]) if drafted else 1
        if image.format == "JPEG" and image.mode == "RGB" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return _decoded_into_array(image), reduced
        ImageOps.exif_transpose(image, in_place=True)
        return _bgr(image), reduced


@contextmanager
def opened(file: Path | Encoded) -> Iterator[Image.Image]:
    """The file's header. Whatever fails, here or while it is decoded, becomes an error that names the file."""
    too_large = f"has over {MAX_PIXELS // 10**6} million pixels, the limit; save it smaller"
    try:
        if (length := file.stat().st_size if isinstance(file, Path) else len(file.data)) > MAX_FILE_BYTES:
            raise EdgeError(f"is {length >> 20} MB, over the limit of {MAX_FILE_BYTES >> 20} MB; save it smaller")
        with Image.open(file if isinstance(file, Path) else io.BytesIO(file.data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise EdgeError(too_large)
            yield image
        return
    except EdgeError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = too_large
    except UnidentifiedImageError:
        cause = "is not a picture, or its start is damaged; give a JPEG, PNG, BMP, TIFF, WebP or HEIC file"
    except (FileNotFoundError, PermissionError) as error:
        cause = f"{error.strerror}; check the path"
    except Exception as error:  # decoders raise many kinds
        cause = f"is cut short or damaged ({str(error).strip()}); copy or save it again"
    raise EdgeError(f"{printable(file) if isinstance(file, Path) else file.name}: {cause}")


def _noted_scale(image: Image.Image) -> tuple[float | None, int]:
    comment = image.info.get("comment", "")
    note = _SCALE_PATTERN.fullmatch(comment.decode("latin-1") if isinstance(comment, bytes) else str(comment))
    if not note or sorted(image.size) != sorted((int(note[2]), int(note[3]))):
        return None, 1
    return scale if (scale := float(note[1])) < math.inf else None, int(note[4])


def _decoded_into_array(image: Image.Image) -> Array:
    """Pillow decodes into our memory. Its own would be copied out twice under the GIL, which doubles the time."""
    rgbx = np.empty((image.height, image.width, 4), np.uint8)
    image.im = Image.frombuffer("RGBX", image.size, rgbx, "raw", "RGBX", 0, 1).im
    image.decodermaxblock = _JPEG_BLOCK_BYTES  # type: ignore[attr-defined]
    image.load()
    return cv2.cvtColor(rgbx, cv2.COLOR_RGBA2BGR)


def _bgr(image: Image.Image) -> Array:
    if image.mode == "F":
        raise EdgeError("has floating-point pixels, whose range is unknown; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey instead of scaling it
        deep = np.asarray(image)
        grey = np.where(deep == image.info.get("transparency", -1), 255, deep.clip(0, 65535) >> 8)
        return cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2BGR)
    if image.has_transparency_data:  # what alpha hides stays hidden, under white as viewers show it
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return cv2.cvtColor(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), cv2.COLOR_RGB2BGR)
