"""A recipe's file, as it arrives in chunks."""

from edge.commands import MOST_RECIPE_BYTES, PutRecipe
from edge.errors import EdgeError
from edge.station.choices import Held

_PATIENCE_S = 30.0


class Parcel:
    """One at a time, so that memory is bounded. A new one displaces an unfinished one."""

    def __init__(self) -> None:
        self._label: tuple[list[bytes], str, int] | None = None
        self._content, self._due_s = bytearray(), 0.0

    def add(self, sender: list[bytes], chunk: PutRecipe, now_s: float) -> Held | None:
        """The whole file, once this was its last chunk."""
        if chunk.size > MOST_RECIPE_BYTES:
            raise EdgeError(f"the recipe is over {MOST_RECIPE_BYTES >> 20} MB; copy its file to the station instead")
        label, end = (sender, chunk.name, chunk.size), chunk.offset + len(chunk.data)
        if chunk.offset == 0:
            self._label, self._content = label, bytearray()
        if label != self._label or chunk.offset != len(self._content) or end > chunk.size:
            raise EdgeError("the chunk does not follow the last, or another recipe came between; send it all again")
        self._content += chunk.data
        self._due_s = now_s + _PATIENCE_S
        if end < chunk.size:
            return None
        whole, self._label, self._content = bytes(self._content), None, bytearray()
        return Held(chunk.name, whole)

    def give_up_if_late(self, now_s: float) -> None:
        if self._label and now_s > self._due_s:
            self._label, self._content = None, bytearray()
