import pytest

from edge.errors import EdgeError
from edge.files import pictures_in, write_atomically


def test_pictures_are_found_in_order_and_clutter_is_not(tmp_path):
    names = ["b/é 2.JPG", "b/1.Png", "a.heic", "Thumbs.db", ".DS_Store", "b/._1.Png", "__MACOSX/b/1.png", "notes.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert pictures_in(tmp_path) == [f"{tmp_path}/{name}" for name in ("a.heic", "b/1.Png", "b/é 2.JPG")]


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(EdgeError, match="No space left"):
        write_atomically(tmp_path / "file", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]
