import io

import cv2
import numpy as np
import pytest
from PIL import Image

from edge.errors import EdgeError
from edge.learn.annotations import read_marked
from edge.learn.dataset import read_classes, task_of
from edge.nodes.display.teaching import Teaching, intake
from edge.nodes.display.teaching.records import Mark
from edge.picture import Picture
from tests.parts import part
from tests.taught import counts, fill, photo, png, verdict

ODD_NAMES = [
    "../x",
    "CON",
    "a/b",
    "a_b",
    "a\\b",
    ".hidden",
    ".good",
    "train",
    "test",
    "images",
    "masks",
    "🌰" * 60,
    "..",
]


def test_odd_names_stay_text_and_inside_the_folder(teaching, archive, tmp_path):
    teaching.create("../up", "parts")
    for seed, name in enumerate([*ODD_NAMES, "A/B", " con "]):
        teaching.add_upload("../UP", "../../a.png", png("good", seed), name)
    expected = dict.fromkeys(ODD_NAMES, 1) | {"a/b": 2, "CON": 2}
    assert counts(teaching, "../up") == counts(Teaching(tmp_path / "teach", archive), "../up") == expected
    assert not any(each.passes for each in teaching.product("../up").classes)
    (examples,) = tmp_path.glob("teach/*/examples")
    assert {file.parents[1] for file in tmp_path.rglob("*.png")} == {examples}
    labels = {label for _, label in read_classes(examples)}
    assert (task_of(examples), len(labels), "good" in labels) == ("classify", len(ODD_NAMES), False)


@pytest.mark.parametrize("name", ["", "  ", "x" * 61, "a\0b", "\ud800"])
def test_impossible_names_are_refused(teaching, name):
    with pytest.raises(EdgeError, match="the name"):
        teaching.create(name, "parts")


@pytest.mark.parametrize("kind", ["JPEG", "HEIF"])
def test_a_phone_photo_is_shown_upright(teaching, kind):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x112] = 6
    Image.new("RGB", (200, 100)).save(file, kind, exif=exif.tobytes())
    teaching.create("p", "parts")
    (picture,) = teaching.add_upload("p", "IMG", file.getvalue()).pictures
    assert Picture.from_jpeg(teaching.picture("p", picture, 100)).size == (50, 100)


def test_duplicates_and_what_is_no_picture_are_left_out(teaching, monkeypatch):
    fill(teaching, "p", {"good": None}, 2)
    assert teaching.add_upload("p", "copy.png", png("good", 0)).duplicates == 1
    assert "notes.txt: is not a picture" in teaching.add_upload("p", "notes.txt", b"hello").left_out[0]
    assert "cut short" in teaching.add_upload("p", "half.png", png("good", 9)[:900]).left_out[0]
    assert teaching.add_photos("p", verdict(0), [photo(part("good", 5), doubt="touching")]).left_out == ["touching"]
    assert teaching.pile("p").total == 2
    monkeypatch.setattr(intake, "MOST_IN_PILE", 2)
    with pytest.raises(EdgeError, match="pile is full"):
        teaching.add_upload("p", "a.png", png("good", 3))


def test_a_handful_is_split(teaching):
    teaching.create("p", "parts")
    handful = np.pad(np.hstack([part("good", seed) for seed in range(3)]), ((90, 90), (90, 90), (0, 0)), "edge")
    assert len(teaching.add_upload("p", "a.png", cv2.imencode(".png", handful)[1].tobytes(), split=True).pictures) == 3


def test_a_removed_example_is_kept_and_can_come_back(teaching, tmp_path):
    fill(teaching, "p", {"good": "good"}, 2)
    picture = teaching.examples("p").items[0].id
    teaching.remove("p", [picture])
    assert counts(teaching, "p") == {"good": 1}
    assert [file.read_bytes() for file in tmp_path.glob("teach/p/removed/*")] == [png("good", 1)]
    teaching.name("p", [picture], "bad")
    assert counts(teaching, "p") == {"good": 1, "bad": 1}
    with pytest.raises(EdgeError, match="no such picture"):
        teaching.picture("p", "../product.json")


def test_pictures_copied_in_by_hand_are_examples(teaching, tmp_path):
    fill(teaching, "p", {"good": "good"}, 1)
    (folder := tmp_path / "teach/p/examples/Cracked").mkdir()
    (folder / "IMG 1.PNG").write_bytes(png("spotted", 0))
    teaching.name("p", [teaching.examples("p", "Cracked").items[0].id], "GOOD")
    assert counts(teaching, "p") == {"good": 2}


def test_a_board_is_an_example_once_settled_or_with_the_rest_unknown(teaching, tmp_path):
    teaching.create("b", "boards")
    (board,) = teaching.add_upload("b", "a.png", png("good", 0)).pictures
    teaching.mark("b", board, [Mark((10, 10, 20, 20)), Mark((60, 60, 20, 20))], done=False)
    teaching.name("b", [f"{board}_10_10_20_20"], "a/b")
    assert teaching.product("b").examples == 0
    teaching.name("b", [f"{board}_60_60_20_20"], "clear")
    classes, (frame,) = read_marked(tmp_path / "teach/b/examples")
    assert (classes, frame.marks().defects, frame.marks().mask[70, 70]) == (("a/b",), [(1, (10, 10, 20, 20))], 0)

    teaching.to_pile("b", [f"{board}_60_60_20_20"])
    assert teaching.product("b").examples == 0
    teaching.mark("b", board, teaching.board("b", board).marks)
    assert read_marked(tmp_path / "teach/b/examples").frames[0].marks().mask[70, 70] == 255
    with pytest.raises(EdgeError, match="outside the picture"):
        teaching.mark("b", board, [Mark((500, 0, 20, 20), "knot")])
    with pytest.raises(EdgeError, match="draw a box"):
        teaching.name("b", [board], "knot")
