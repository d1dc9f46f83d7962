"""What this machine knows of who is writing in a folder. Of another machine's writers it knows nothing."""

import os
from contextlib import suppress
from pathlib import Path
from time import sleep

from inotify_simple import INotify, flags  # type: ignore[import-untyped]

_FINISHED = flags.CLOSE_WRITE | flags.MOVED_TO
_WATCHED = _FINISHED | flags.CREATE | flags.MODIFY | flags.DELETE | flags.MOVED_FROM


class Writers:
    """Hints only: where the system has no watches left, or no inotify, the folder is still polled."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._inotify: INotify | None = None
        with suppress(OSError, AttributeError):
            self._inotify = INotify()
        self.has_closed: dict[str, bool] = {}  # for the files whose writer was heard of

    def watch(self, folder: str) -> None:
        if self._inotify:
            with suppress(OSError):
                self._folders[self._inotify.add_watch(folder, _WATCHED)] = folder

    def wait(self, timeout_s: float) -> list[str]:
        """The paths that were touched, in order."""
        if self._inotify is None:
            sleep(timeout_s)
            return []
        touched: dict[str, None] = {}
        for event in self._inotify.read(round(timeout_s * 1000)):
            if event.mask & flags.Q_OVERFLOW:  # a file's closing may have gone unheard
                self.has_closed.clear()
            elif event.mask & flags.IGNORED:
                self._folders.pop(event.wd, None)
            elif event.name and (folder := self._folders.get(event.wd)):
                touched[path := os.path.join(folder, event.name)] = None  # noqa: PTH118
                self.has_closed.pop(path, None)
                if event.mask & (_FINISHED | flags.MODIFY):
                    self.has_closed[path] = bool(event.mask & _FINISHED)
        return list(touched)

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()


def open_for_writing() -> set[str]:
    """The real paths of the files that are so, in the programs that this user may look into."""
    paths: set[str] = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for link in os.scandir(process / "fd"):
                with suppress(OSError):
                    if link.stat(follow_symlinks=False).st_mode & 0o200:
                        paths.add(os.readlink(link))  # noqa: PTH115
    return paths
