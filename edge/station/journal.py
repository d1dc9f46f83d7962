"""The latest verdicts of a run, for subscribers that missed some."""

import msgspec

from edge.messages import BusVerdict

_PAGE_VERDICTS = 100
_PAGE_BYTES = 65_536  # small, because a verdict may be waiting while a page is sent


class Journal:
    """Keeps them as JSON, which is several times smaller than the records and needs no encoding again."""

    def __init__(self, most_bytes: int) -> None:
        self._free_bytes = most_bytes
        self._bodies: dict[int, bytes] = {}
        self.first_seq = self.next_seq = 0

    def add(self, verdict: BusVerdict) -> None:
        # A copy, because the encoder's own buffer keeps its spare room.
        self._bodies[verdict.seq] = body = bytes(memoryview(msgspec.json.encode(verdict)))
        self.next_seq = verdict.seq + 1
        self._free_bytes -= len(body)
        while self._free_bytes < 0:
            self._free_bytes += len(self._bodies.pop(self.first_seq))
            self.first_seq += 1

    def page(self, seq: int) -> list[msgspec.Raw]:
        """The first few that it still has from `seq` on."""
        page, size_bytes = [], 0
        for each in range(max(seq, self.first_seq), self.next_seq)[:_PAGE_VERDICTS]:
            page.append(msgspec.Raw(self._bodies[each]))
            size_bytes += len(self._bodies[each])
            if size_bytes >= _PAGE_BYTES:
                break
        return page
