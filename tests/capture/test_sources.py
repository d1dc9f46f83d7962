import cv2
import numpy as np
import pytest

from edge.capture.source import Unreadable
from edge.capture.sources import open_source
from edge.config import Config
from edge.errors import EdgeError


def frames_of(path):
    return list(open_source(str(path), Config()).frames())


def faults(frames):
    return [number for number, frame in enumerate(frames) if isinstance(frame, Unreadable)]


def write_video(path):
    """Twenty noisy frames, each 10 brighter than the one before."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 25, (96, 96))
    for number in range(20):
        writer.write(np.random.default_rng(number).integers(0, 41, (96, 96, 3), np.uint8) + 10 * number)
    writer.release()
    return path


def test_a_folder_comes_sorted_and_a_picture_alone(parts_folder):
    paths = sorted(map(str, parts_folder.rglob("*.png")))
    assert [frame.source for frame in frames_of(parts_folder)] == paths
    assert [frame.source for frame in frames_of(paths[0])] == paths[:1]


@pytest.mark.parametrize("name", ["belt 12:30.AVI", "belt.mkv"])
def test_a_video_comes_whole_and_in_order(tmp_path, name):
    frames = frames_of(write_video(tmp_path / name))
    assert [round(frame.read().mean() / 10) for frame in frames] == list(range(2, 22))


@pytest.mark.parametrize("name", ["belt.avi", "belt.mkv"])
def test_a_cut_video_ends_with_a_fault_in_place_of_its_half_frame(tmp_path, name):
    path = write_video(tmp_path / name)
    content = path.read_bytes()
    starts = [at for at in range(len(content)) if content.startswith(b"\xff\xd8\xff", at)]
    path.write_bytes(content[: (starts[10] + starts[11]) // 2])
    frames = frames_of(path)
    assert faults(frames) == [len(frames) - 1]
    assert len(frames) in (10, 11)
    assert "of its 20 frames" in frames[-1].reason


def test_a_video_goes_on_after_a_damaged_frame(tmp_path):
    path = write_video(tmp_path / "belt.avi")
    content = bytearray(path.read_bytes())
    start = content.index(b"\xff\xd8\xff", len(content) // 2)
    end = content.index(b"\xff\xd9", start)
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    frames = frames_of(path)
    assert len(frames) == 20
    assert faults(frames) == [content[:start].count(b"\xff\xd8\xff")]


def test_a_video_that_will_not_open_is_one_fault(tmp_path):
    (tmp_path / "belt.mp4").write_bytes(b"")
    assert faults(frames_of(tmp_path / "belt.mp4")) == [0]


@pytest.mark.parametrize(
    ("name", "complaint"), [("absent", "No such file"), ("notes.pdf", "not named like a video"), ("", "no pictures")]
)
def test_what_is_no_source(tmp_path, name, complaint):
    (tmp_path / "notes.pdf").write_text("oak")
    with pytest.raises(EdgeError, match=complaint):
        frames_of(tmp_path / name)
