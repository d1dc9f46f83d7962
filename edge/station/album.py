"""Pictures of recent parts and of the next frame, for nodes that ask. While none does, it costs nothing."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue
from threading import Condition

from edge.capture.source import Frame, Unreadable
from edge.commands import KEEPING_S, Photo, Pictures, Snapshot
from edge.errors import EdgeError
from edge.station.clock import Clock
from edge.station.jobs import Order
from edge.station.prints import Print, prints_of

Reply = Callable[[list[Photo] | str], None]  # takes the photos, or why there are none; called on any thread
_MOST_WAITING_PIXELS = 2**23  # of parts that are yet to be reduced; one more frame may come on top
_MOST_REQUESTS = 64
_SNAPSHOT_PATIENCE_S = 3.0
_QUIET_S = 1.0


class Album:
    """One thread of its own reduces and encodes, in the order asked, so a part is in before anyone knows of it."""

    def __init__(self, most_bytes: int, clock: Clock, lossless: bool = False) -> None:
        self._clock, self._lossless = clock, lossless
        self._free_bytes = most_bytes
        self._parts: dict[int, list[Print]] = {}
        self._wanted_until_s: dict[int, float] = {}  # by longest side
        self._chores: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._room, self._waiting_pixels = Condition(), 0
        self._asked_s = 0.0
        self._snapshots: deque[tuple[Snapshot, Reply, float]] = deque()
        self._requests: deque[None] = deque()  # its length counts them, across threads

    def work(self) -> None:
        for chore in iter(self._chores.get, None):
            chore()
            del chore  # it may hold a camera's buffer

    def close(self) -> None:
        self._chores.put(None)

    def keep(self, longest_side: int) -> None:
        now_s = self._asked_s = self._clock.now_s()
        wishes = {side: until_s for side, until_s in self._wanted_until_s.items() if until_s > now_s}
        self._wanted_until_s = wishes | {longest_side: now_s + KEEPING_S}

    def offer(self, orders: Sequence[Order]) -> None:
        """From a worker. A live station skips pictures sooner than wait."""
        now_s = self._clock.now_s()
        side = max((side for side, until_s in self._wanted_until_s.items() if until_s > now_s), default=0)
        if not side:
            return
        for order in (order for order in orders if order.views):
            try:
                pixels = sum(view.size[0] * view.size[1] for view, _ in order.views)
            except EdgeError:  # a file that cannot be read
                continue
            with self._room:
                if self._room.wait_for(lambda: self._waiting_pixels < _MOST_WAITING_PIXELS, 5 * self._lossless):
                    self._waiting_pixels += pixels
                    self._chores.put(partial(self._put_in, order, side, pixels))

    def is_quiet_since(self, since_s: float) -> bool:
        """Whether nobody may still be about to ask for the pictures of parts that were published by then."""
        now_s = self._clock.now_s()
        quiet = not self._requests and now_s > max(since_s, self._asked_s) + _QUIET_S
        return quiet or not self._wanted_until_s

    def fetch(self, wanted: Pictures, reply: Reply) -> None:
        self._asked_s = self._clock.now_s()
        if self._admit(reply):
            self._chores.put(partial(self._answer, partial(self._prints_of_part, wanted.part), wanted, reply))

    def snapshot(self, wanted: Snapshot, reply: Reply) -> None:
        if self._admit(reply):
            self._snapshots.append((wanted, reply, self._clock.now_s() + _SNAPSHOT_PATIENCE_S))

    def saw(self, frame: Frame) -> None:
        """From the capture thread."""
        while self._snapshots and (taken := self._next_snapshot()):
            wanted, reply, _ = taken
            self._chores.put(partial(self._answer, partial(_prints_of_frame, frame, wanted), wanted, reply))

    def give_up_on_snapshots(self) -> None:
        """Those for which no frame came in time."""
        if any(due_s < self._clock.now_s() for _, _, due_s in tuple(self._snapshots)):
            self.saw(Unreadable("", "no frame came; check the source"))

    def _next_snapshot(self) -> tuple[Snapshot, Reply, float] | None:
        try:
            return self._snapshots.popleft()
        except IndexError:  # another thread was first
            return None

    def _admit(self, reply: Reply) -> bool:
        if len(self._requests) >= _MOST_REQUESTS:
            reply(f"{_MOST_REQUESTS} requests for pictures are waiting; ask again later")
            return False
        self._requests.append(None)
        return True

    def _put_in(self, order: Order, longest_side: int, pixels: int) -> None:
        try:
            self._parts[order.part] = prints = prints_of(order, longest_side)
        except Exception:  # its verdict says what is wrong with it, and no picture may stop the line
            return
        finally:
            with self._room:
                self._waiting_pixels -= pixels
                self._room.notify_all()
        self._free_bytes -= sum(each.bgr.nbytes for each in prints)
        while self._free_bytes < 0 and len(self._parts) > 1:
            self._free_bytes += sum(each.bgr.nbytes for each in self._parts.pop(next(iter(self._parts))))

    def _prints_of_part(self, part: int) -> list[Print]:
        if part not in self._parts:
            raise EdgeError(f"no picture of part {part} is kept; send keep first, or raise pictures_mb under [plant]")
        return self._parts[part]

    def _answer(self, prints: Callable[[], list[Print]], wanted: Pictures | Snapshot, reply: Reply) -> None:
        try:
            reply([each.within(wanted.longest_side).encoded(wanted.format) for each in prints()])
        except EdgeError as error:
            reply(str(error))
        except Exception as error:
            reply(f"the picture cannot be made ({type(error).__name__}: {error}); ask for a smaller one")
        self._requests.pop()


def _prints_of_frame(frame: Frame, wanted: Snapshot) -> list[Print]:
    if isinstance(frame, Unreadable):
        raise EdgeError(frame.reason)
    x, y, width, height = box = wanted.box or frame.box
    if min(x, y, width - 1, height - 1, frame.size[0] - x - width, frame.size[1] - y - height) < 0:
        raise EdgeError(f"box is {list(box)}, but the frame is {frame.size[0]}x{frame.size[1]}; give a box within it")
    return [Print.of(frame, wanted.longest_side, box)]
