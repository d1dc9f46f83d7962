"""The parts in one still picture."""

from edge.errors import EdgeError
from edge.messages import Box
from edge.picture import Picture
from edge.vision.bare_belt import BareBelt
from edge.vision.blobs import SMALL_SIDE, Blob, find_blobs, without_scraps
from edge.vision.cutout import Cutout, Scene

__all__ = ["Cutout", "belt_region", "split_parts"]


def split_parts(picture: Picture) -> list[Cutout]:
    """Every part in the picture, in reading order. An empty belt has none."""
    shrink = picture.shrink_to(SMALL_SIDE)
    picture.decode_in_full()
    small = picture.read(shrink)
    belt = BareBelt.found_in(small)
    blobs = find_blobs(belt.contrast(small), belt)
    scene = Scene(picture, picture.box, shrink, belt, blobs)
    return [scene.cut(blob) for blob in _in_reading_order(without_scraps(blobs))]


def belt_region(region: Box | None, size: tuple[int, int]) -> Box:
    """The setting `belt.region`, for pictures of this size."""
    (x, y, width, height), (most_x, most_y) = region or (0, 0, *size), size
    if x + width > most_x or y + height > most_y:
        raise EdgeError(
            f"belt.region is {[x, y, width, height]}, but the pictures are {most_x}x{most_y}; give a region within them"
        )
    return x, y, width, height


def _in_reading_order(blobs: list[Blob]) -> list[Blob]:
    """A row is the topmost part that is left, and all whose middle is above its lower edge."""
    rows: list[list[Blob]] = []
    for blob in sorted(blobs, key=lambda blob: blob.box[1] + blob.box[3] / 2):
        if rows and blob.box[1] + blob.box[3] / 2 < rows[-1][0].box[1] + rows[-1][0].box[3]:
            rows[-1].append(blob)
        else:
            rows.append([blob])
    return [blob for row in rows for blob in sorted(row, key=lambda blob: blob.box[0])]
