"""Whether marks were made on a picture of this size."""

from edge.errors import EdgeError
from edge.picture import Picture

Size = tuple[int, int]  # width, height


def checked_size(picture: Picture, marked: Size | None) -> Size | None:
    """The picture's upright size. None if it cannot be read: that is told when it is taught or inspected."""
    try:
        size = picture.size
    except EdgeError:
        return None
    if marked and marked != size:
        cure = (
            "the photo was turned, perhaps by its EXIF tag: mark it upright, as a viewer shows it"
            if marked == size[::-1]
            else "give the picture that was marked, or mark this one"
        )
        raise EdgeError(
            f"is for {marked[0]} x {marked[1]} pixels, but {picture.source} has {size[0]} x {size[1]}; {cure}"
        )
    return size
