"""A video file as a source."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from edge.arrays import Array
from edge.capture.source import Frame, Source, Unreadable
from edge.files import printable
from edge.picture import Picture

_COUNTING_SUFFIXES = frozenset({".3gp", ".avi", ".gif", ".m4v", ".mov", ".mp4"})  # the rest state only a duration
VIDEO_SUFFIXES = _COUNTING_SUFFIXES | {
    ".flv",
    ".h264",
    ".mjpeg",
    ".mkv",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ts",
    ".webm",
    ".wmv",
}
_USUAL_FPS = 25.0
_SOUND_OVERHANG_S = 0.1  # by which a sound track may lengthen that duration
_FAILED_READS_AT_END = 1000  # OpenCV answers the same for a damaged frame as for the end of the file


class Video(Source):
    moving = True

    def __init__(self, path: str) -> None:
        self.origin, self.fps = "replay", None
        self._path, self._name = Path(path), printable(path)

    def frames(self) -> Iterator[Frame]:
        # Damage is told in verdicts, not in the decoder's words.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        # By descriptor: FFmpeg takes 12:30.mp4 for a URL, and OpenCV crashes on a name that is not UTF-8.
        with self._path.open("rb") as file:
            video = cv2.VideoCapture(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG)
        try:
            with ThreadPoolExecutor(1) as decoder:
                yield from self._read(video, decoder)
        finally:
            video.release()

    def _read(self, video: cv2.VideoCapture, decoder: ThreadPoolExecutor) -> Iterator[Frame]:
        held: Picture | None = None  # one frame behind: a cut file's last frame decodes, with part of it made up
        count = 0
        fps = stated_fps if (stated_fps := video.get(cv2.CAP_PROP_FPS)) > 0 else _USUAL_FPS
        ahead = decoder.submit(_next_frame, video)  # decoded while the caller tracks the frame before
        while (read := ahead.result()) is not None:
            ahead, (bgr, failed_reads) = decoder.submit(_next_frame, video), read
            if held:
                yield held
            for number in range(count, count + failed_reads):
                yield self._fault(f"frame {number} is damaged")
            held = Picture.from_bgr(bgr, self._name)
            count += failed_reads + 1
            held.captured_s = count / fps
        stated = round(video.get(cv2.CAP_PROP_FRAME_COUNT))
        slack_s = 0 if self._path.suffix.lower() in _COUNTING_SUFFIXES else _SOUND_OVERHANG_S
        if held is None:
            yield self._fault("is cut short, damaged or not a video")
        elif count < stated - slack_s * fps:
            yield self._fault(f"is cut short or damaged: only {count - 1} of its {stated} frames were read")
        else:
            yield held

    def _fault(self, cause: str) -> Unreadable:
        return Unreadable(self._name, f"{self._name}: {cause}; copy or record it again")


def _next_frame(video: cv2.VideoCapture) -> tuple[Array, int] | None:
    """With the number of damaged frames before it. None at the end."""
    for failed_reads in range(_FAILED_READS_AT_END):
        decoded, bgr = video.read()
        if decoded:
            return bgr, failed_reads
    return None
