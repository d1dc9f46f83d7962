"""Carrying out a station's commands, on the socket thread and without ever waiting."""

import math
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any

from edge.bus.answerer import Answerer, Malformed, Request
from edge.commands import (
    CHUNK_BYTES,
    Answer,
    FetchRecipe,
    GoBack,
    Keep,
    LoadRecipe,
    Photo,
    Pictures,
    Ping,
    PutRecipe,
    Resend,
    SetRegion,
    Snapshot,
    Trigger,
)
from edge.errors import EdgeError
from edge.inspection.inspector import Inspector
from edge.messages import Box
from edge.station.clock import Clock
from edge.station.crew import Crew
from edge.station.parcel import Parcel
from edge.station.pipeline import Pipeline
from edge.station.shelf import Shelf
from edge.station.tally import Tally

_Loaded = tuple[Inspector, str] | str  # with its recipe's id, or why there is none
_SAVE_AGAIN_S = 5.0


class Desk:
    def __init__(
        self,
        answerer: Answerer,
        pipeline: Pipeline,
        tally: Tally,
        shelf: Shelf,
        crew: Crew,
        clock: Clock,
        note: Callable[[str], None],
        on_trigger: Callable[[int], None],
    ) -> None:
        self._answerer, self._pipeline, self._tally, self._shelf = answerer, pipeline, tally, shelf
        self._crew, self._clock, self._note, self._on_trigger = crew, clock, note, on_trigger
        self._loaded: SimpleQueue[tuple[Request | None, _Loaded]] = SimpleQueue()
        self._developed: SimpleQueue[tuple[Request, list[Photo] | str]] = SimpleQueue()
        self._loading = self._moving = False
        self._parcel = Parcel()
        self._save_due_s = 0.0
        self._in_use, self.previous = shelf.current, shelf.previous  # the shelf's own change before the verdicts do
        self.reload_wanted = False

    def attend(self) -> None:
        """One command at most, so that a flood of them takes turns with the verdicts."""
        if not self._loaded.empty():
            self._finish_loading(*self._loaded.get())
        self._pipeline.album.give_up_on_snapshots()
        self._parcel.give_up_if_late(self._clock.now_s())
        if self._shelf.choices.unsaved and self._clock.now_s() >= self._save_due_s:
            self._save_due_s = math.inf  # one try at a time, for a card that hangs
            self._crew.start(self._save_again)
        while not self._developed.empty():
            asker, photos = self._developed.get()
            self._answer(asker, **{"error" if isinstance(photos, str) else "photos": photos})
        if self.reload_wanted and not self._loading:
            self.reload_wanted = False
            self._start_loading(None, partial(self._shelf.load, None))
        if (request := self._answerer.take()) is None:
            return
        match request.command:
            case Ping():
                self._answer(request)
            case Trigger(id=trigger):
                self._answer(request, error=(refusal := self._pipeline.trigger(trigger)))
                if refusal is None:
                    self._on_trigger(trigger)
            case Keep() | Pictures() | Snapshot() if self._pipeline.no_pictures:
                self._answer(request, error=self._pipeline.no_pictures)
            case Resend(run=run) | Pictures(run=run) if run != self._tally.run:
                self._answer(request, error="that run's verdicts are gone: the station has started again since")
            case Resend(seq=seq):
                self._resend(request, seq)
            case Keep(longest_side=side):
                self._pipeline.album.keep(side)
                self._answer(request)
            case Pictures() as wanted:
                self._pipeline.album.fetch(wanted, partial(self._hand_over, request))
            case Snapshot() as wanted:
                self._pipeline.album.snapshot(wanted, partial(self._hand_over, request))
            case SetRegion(region=region):
                self._move_region(request, region)
            case FetchRecipe() as wanted:
                self._send_chunk(request, wanted)
            case LoadRecipe() | PutRecipe() | GoBack() if self._loading:
                self._answer(request, error="the station is loading another recipe; ask again when it is done")
            case LoadRecipe(name=name):
                self._start_loading(request, partial(self._shelf.load, name))
            case PutRecipe() as chunk:
                self._take_chunk(request, chunk)
            case GoBack():
                self._start_loading(request, self._shelf.go_back)
            case Malformed(error=error):
                self._answer(request, error=error)

    def _save_again(self) -> None:
        self._shelf.choices.save_again()
        self._save_due_s = self._clock.now_s() + _SAVE_AGAIN_S

    def _answer(self, request: Request, **fields: Any) -> None:
        sender: dict[str, Any] = {"station": self._tally.station, "run": self._tally.run}
        self._answerer.answer(request, Answer(id=request.command.id, now_s=self._clock.now_s(), **sender, **fields))

    def _hand_over(self, request: Request, photos: list[Photo] | str) -> None:
        self._developed.put((request, photos))
        self._crew.ring()

    def _resend(self, request: Request, seq: int) -> None:
        journal, error = self._tally.journal, None
        if seq < 0:
            self._answer(request, error=f"seq is {seq}; give 0 or more")
            return
        if seq < journal.first_seq:
            error = f"seq {seq} to {journal.first_seq - 1} are gone; raise journal_mb under [plant] to keep more"
        page = journal.page(seq)
        self._answer(request, error=error, verdicts=page, first_seq=journal.first_seq, next_seq=journal.next_seq)

    def _move_region(self, request: Request, region: Box | None) -> None:
        choices = self._shelf.choices
        if self._moving:
            self._answer(request, error="the station is storing another region; ask again when it is done")
            return
        if refusal := self._pipeline.move_region(region or choices.configured_region):
            self._answer(request, error=refusal)
            return
        self._note(f"now looking for parts in {list(box) if (box := self._pipeline.region) else 'the whole frame'}")
        self._moving = True

        def keep() -> None:
            choices.keep_region(region)
            self._moving = False
            self._hand_over(request, [])

        self._crew.start(keep)

    def _send_chunk(self, request: Request, wanted: FetchRecipe) -> None:
        if self._in_use is None or wanted.recipe != self._tally.recipe_id:
            self._answer(request, error="that recipe is not the one in use; ask again with the id in the status")
            return
        content = self._in_use.content
        self._answer(request, data=content[wanted.offset : wanted.offset + CHUNK_BYTES], size=len(content))

    def _take_chunk(self, request: Request, chunk: PutRecipe) -> None:
        try:
            held = self._parcel.add(request.sender, chunk, self._clock.now_s())
        except EdgeError as error:
            self._answer(request, error=str(error))
            return
        if held is None:
            self._answer(request)
        else:
            self._start_loading(request, partial(self._shelf.take, held))

    def _start_loading(self, request: Request | None, change: Callable[[], Inspector]) -> None:
        self._loading = True
        self._crew.start(partial(self._load, request, change))

    def _load(self, request: Request | None, change: Callable[[], Inspector]) -> None:
        try:
            inspector = change()
            self._loaded.put((request, (inspector, inspector.recipe.id)))
        except EdgeError as error:
            self._loaded.put((request, str(error)))
        except Exception as error:  # no recipe may stop the line
            self._loaded.put((request, f"the recipe cannot be used ({type(error).__name__}: {error}); teach it again"))

    def _finish_loading(self, request: Request | None, loaded: _Loaded) -> None:
        self._loading, error = False, None
        if isinstance(loaded, str):
            error = f"{loaded} (the station keeps {self._tally.recipe_name or 'having none'})"
        else:
            self._pipeline.use(loaded[0])
            self._tally.use(*loaded)
            self._in_use, self.previous = self._shelf.current, self._shelf.previous
        recipe = self._tally.recipe_id
        self._note(error or f"now inspecting with {self._tally.recipe_name} ({recipe})")
        if request is not None:
            self._answer(request, error=error, recipe=recipe)
