"""Picture files to upright 8-bit BGR, within stated limits."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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

register_heif_opener(thumbnails=False)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `opened` applies our own limit


def upright_size(path: Path) -> tuple[int, int]:
    """Width and height after EXIF rotation."""
    with opened(path) as image:
        # Pillow turns a TIFF's size by itself.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return (image.height, image.width) if turned else image.size


def decode(path: Path, shrink: float = 1) -> tuple[Array, int]:
    """The pixels, and how many times the decoder reduced them: a JPEG is far cheaper at up to `shrink` times less."""
    with opened(path) as image:
        width, height = image.size
        drafted = image.draft(None, (math.ceil(width / shrink), math.ceil(height / shrink)))
        ImageOps.exif_transpose(image, in_place=True)
        return _bgr(image), round(width / drafted[1][2]) if drafted else 1


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The file's header. Whatever fails, here or while it is decoded, becomes an error that names the file."""
    too_large = f"has over {MAX_PIXELS // 10**6} million pixels, the limit; save it smaller"
    try:
        if (length := path.stat().st_size) > MAX_FILE_BYTES:
            raise EdgeError(f"is {length >> 20} MB, over the limit of {MAX_FILE_BYTES >> 20} MB; save it smaller")
        with Image.open(path, formats=_FORMATS) as image:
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
    raise EdgeError(f"{printable(path)}: {cause}")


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
