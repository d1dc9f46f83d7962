import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from edge.errors import EdgeError
from edge.learn.annotations import read_marked
from edge.learn.dataset import read_good, task_of
from edge.learn.marked import UNKNOWN

PHOTO = Image.new("RGB", (100, 60), "tan")
KNOT, CRACK = (10, 20, 20, 10), (50, 5, 4, 40)
NAMES = "background\nknot\ncrack\n"
YOLO = "0 0.2 0.416667 0.2 0.166667\n1 0.52 0.416667 0.04 0.666667\n"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder


def mask(knot=1, crack=2, dtype=np.uint8):
    values = np.zeros((60, 100, *np.shape(knot)), dtype)
    values[20:30, 10:30], values[5:45, 50:54] = knot, crack
    return Image.fromarray(values)


def with_palette(image, palette):
    image.putpalette(palette)
    return image


def voc(*boxes, width=100, height=60):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
        for name, (x, y, w, h) in boxes
    )
    return f"<annotation><size><width>{width}</width><height>{height}</height></size>{objects}</annotation>"


def coco(*annotations):
    categories = [(0, "project", "none"), (3, "knot", "project"), (7, "crack", "project")]
    return {
        "images": [{"id": 1, "file_name": "C:\\photos\\A.JPG"}, {"id": 2, "file_name": "b.jpg"}],
        "categories": [dict(zip(("id", "name", "supercategory"), each, strict=True)) for each in categories],
        "annotations": [{"image_id": 1, "category_id": 3} | each for each in annotations],
    }


def labelme(*shapes):
    return {"shapes": [dict(zip(("label", "shape_type", "points", "mask"), each, strict=False)) for each in shapes]}


def masked(first, names=NAMES):
    return {"classes.txt": names, "masks/a.png": first, "masks/b.png": mask(0, 0)}


def read(folder, files):
    """Classes, the defects and the mask of `a`, and the notes; `b` must be clear."""
    notes = []
    classes, (first, second) = read_marked(
        write(folder, {"images/a.jpg": PHOTO, "images/b.jpg": PHOTO} | files), notes.append
    )
    assert not second.marks().mask.any() and not second.marks().defects
    marks = first.marks()
    return classes, [(classes[value - 1], box) for value, box in marks.defects], marks.mask, notes


SAME_MARKS = {
    "grey": masked(mask()),
    "16 bits": masked(mask(dtype=np.uint16)),
    "grey as RGB": masked(mask((1, 1, 1), (2, 2, 2))),
    "palette": masked(with_palette(mask(), [0, 0, 0, 128, 0, 0, 0, 128, 0])),
    "optimised grey": masked(with_palette(mask(2, 1), [0, 0, 0, 2, 2, 2, 1, 1, 1])),
    "no background line": masked(mask(), "knot\ncrack"),
    "named background": masked(mask(), "wood\nknot\ncrack"),
    "Notepad": masked(mask(), "\ufeff_Background_\r\nknot \r\ncrack\r\n\r\n"),
    "suffixes": {"classes.txt": NAMES, "images/A_mask.PNG": mask(), "images/b-gt.png": mask(0, 0)},
    "CVAT masks": {
        "labelmap.txt": "# label:color_rgb:parts:actions\nknot:9,8,7::\nbackground:0,0,0::\ncrack:1,2,3::\n",
        "SegmentationClass/a.png": mask((9, 8, 7), (1, 2, 3)),
        "SegmentationClass/b.png": mask((0, 0, 0), (0, 0, 0)),
        "SegmentationObject/a.png": mask(),
    },
    "YOLO": {"labels/a.txt": YOLO, "labels/b.txt": "", "data.yaml": "names:\n  1: crack\n  0: knot\n"},
    "YOLO side by side": {"images/a.txt": YOLO, "obj.names": "knot\ncrack", "train.txt": "images/a.jpg"},
    "YOLO commas": {"labels/a.txt": "\ufeff" + YOLO.replace(".", ","), "data.yaml": "names: [knot, 'crack']"},
    "VOC": {"Annotations/a.xml": voc(("knot", KNOT), ("crack", CRACK)), "Annotations/b.xml": voc(("good", KNOT))},
    "COCO": {
        "annotations/instances_default.json": coco(
            {"bbox": KNOT, "segmentation": []}, {"category_id": "7", "segmentation": [[50, 5, 54, 5, 54, 45, 50, 45]]}
        )
    },
    "COCO runs": {
        "result.json": coco(
            {"segmentation": {"size": [60, 100], "counts": [620, *[10, 50] * 19, 10, 4230]}},
            {"category_id": 7, "segmentation": {"size": [60, 100], "counts": "mm2X1d000000Sf2"}},
        )
    },
    "LabelMe": {
        "images/a.json": labelme(
            ("knot", "rectangle", [[30, 30], [10, 20]]), ("crack", "polygon", [[50, 5], [54, 5], [54, 45], [50, 45]])
        )
    },
}


@pytest.mark.parametrize("layout", SAME_MARKS)
def test_every_layout_gives_the_same_marks(tmp_path, layout):
    classes, defects, values, notes = read(tmp_path, SAME_MARKS[layout])
    assert classes == ("knot", "crack")
    assert defects == [("knot", KNOT), ("crack", CRACK)]
    assert (values[25, 20], values[25, 52], values[25, 40]) == (1, 2, 0)
    assert "1 of 2 pictures have no defect" in notes[-1]
    assert task_of(tmp_path) == "locate"


@pytest.mark.parametrize("white", [mask(255, 0), mask(255, 0).convert("1"), mask(65535, 0, np.uint16)])
def test_white_is_the_only_class(tmp_path, white):
    assert read(tmp_path, {"masks/a.png": white, "masks/b.png": mask(0, 0)})[1] == [("defect", KNOT)]


def test_white_beside_classes_is_void_and_specks_are_no_defects(tmp_path):
    values = np.array(mask(1, 255))
    values[np.arange(11), np.arange(11) + 60] = values[np.arange(12), np.arange(12) + 80] = 2
    _, defects, read_values, _ = read(tmp_path, masked(Image.fromarray(values)))
    assert defects == [("knot", KNOT), ("crack", (80, 0, 12, 12))]
    assert (read_values == values).all()


def test_a_box_is_an_ellipse_unless_it_is_slender_and_overlaps_stay_apart(tmp_path):
    boxes = [("knot", KNOT), ("crack", CRACK), ("knot", (70, 10, 20, 20)), ("Knot", (75, 15, 20, 20))]
    _, defects, values, notes = read(tmp_path, {"images/a.xml": voc(*boxes)})
    assert defects == [(name.lower(), box) for name, box in boxes]
    assert (values[20:30, 10:30] == 1).mean() == pytest.approx(np.pi / 4, abs=0.02)
    assert (values[5:45, 50:54] == 2).mean() > 0.9
    assert (values[20, 10], values[15, 75]) == (UNKNOWN, 1)
    assert "1 of 2 pictures have no XML file" in notes[0]


def test_labelme_shapes(tmp_path):
    Image.new("1", (6, 4), 1).save(png := io.BytesIO(), "PNG")
    shapes = labelme(
        ("knot", "circle", [[20, 20], [26, 28]]),
        ("crack", "linestrip", [[40, 10], [60, 10], [60, 30]]),
        ("resin", "mask", [[80, 40], [85, 43]], base64.b64encode(png.getvalue()).decode()),
        ("__ignore__", "line", [[10, 50], [30, 50]]),
    )
    _, defects, values, _ = read(tmp_path, {"images/a.json": shapes})
    assert defects == [("knot", (10, 10, 20, 20)), ("crack", (35, 5, 30, 30)), ("resin", (80, 40, 6, 4))]
    assert int((values == 1).sum()) == pytest.approx(314, rel=0.1)
    assert (values[10, 50], values[25, 45], values[50, 20]) == (2, 0, UNKNOWN)


def test_a_yolo_polygon_in_one_split(tmp_path):
    files = {f"images/{split}/a.jpg": PHOTO for split in ("train", "val")}
    write(tmp_path, files | {"labels/train/a.txt": "0 0 0 0.5 0 0 0.5", "data.yaml": "names: [no]"})
    with pytest.raises(EdgeError, match=r"teach with .*images/train"):
        task_of(tmp_path)
    classes, (frame,) = read_marked(tmp_path / "images" / "train")
    assert (classes, frame.marks().defects) == (("no",), [(1, (0, 0, 50, 30))])
    assert int(frame.marks().mask.sum()) == pytest.approx(750, abs=50)  # its rim counts as inside


def test_marks_are_for_the_upright_photo(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PHOTO.save(tmp_path / "a.jpg", exif=exif)
    with pytest.raises(EdgeError, match=r"is for 100 x 60 pixels.*EXIF"):
        read_marked(write(tmp_path, {"a.xml": voc(("knot", KNOT))}))
    (frame,) = read_marked(write(tmp_path, {"a.xml": voc(("knot", KNOT), width=60, height=100)})).frames
    assert frame.marks().mask.shape == (100, 60)


REFUSED = {
    r"a.png: has the value 7, but .*classes.txt names only 0 to 2": masked(mask(1, 7)),
    "has the value 255": masked(mask(255, 0)),
    "has the value 300": masked(mask(1, 300, np.uint16)),
    "is in colour": masked(mask((9, 0, 0), (0, 9, 0))),
    "is for 50 x 30 pixels": masked(mask().resize((50, 30), 0)),
    "line 2 is empty": masked(mask(), "background\n\nknot"),
    "over 254 classes": masked(mask(), "\n".join(map(str, range(300)))),
    "b.jpg: has no mask": {"masks/a.png": mask(1, 1)},
    "c.png: marks c, but .* no such picture": masked(mask()) | {"masks/c.png": mask()},
    "is marked by both": masked(mask()) | {"masks/a_mask.png": mask()},
    "no class names": {"labels/a.txt": YOLO},
    "a.txt, line 2: the class 1 is not in": {"labels/a.txt": YOLO, "classes.txt": "knot"},
    "shares of the picture": {"labels/a.txt": "0 20 25 20 10", "classes.txt": "knot"},
    "'nan' is not a number": {"labels/a.txt": "0 nan 0.5 0.1 0.1", "classes.txt": "knot"},
    "data.yaml: is damaged": {"labels/a.txt": YOLO, "data.yaml": "names: [knot"},
    "the class 'rot' is not in": {"images/a.xml": voc(("rot", KNOT)), "classes.txt": NAMES},
    "object 1: reaches from .* outside": {"images/a.xml": voc(("knot", (90, 10, 50, 10)))},
    "DOCTYPE": {"images/a.xml": '<!DOCTYPE a [<!ENTITY b "c">]>' + voc()},
    "b.xml: is damaged": {"images/a.xml": voc(), "images/b.xml": ""},
    "the category 9 is not in": {"coco.json": coco({"category_id": 9, "bbox": KNOT})},
    "the image 5, which is not in": {"coco.json": coco({"image_id": 5, "bbox": KNOT})},
    "does not fill": {"coco.json": coco({"segmentation": {"size": [60, 100], "counts": [10**12]}})},
    "shape 1: is of the type 'cuboid'": {"images/a.json": labelme(("knot", "cuboid", [[1, 1]]))},
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(tmp_path, message):
    with pytest.raises(EdgeError, match=message):
        read(tmp_path, REFUSED[message])


@pytest.mark.parametrize(
    ("files", "task", "good"),
    [
        ({"a.jpg": PHOTO, "a.txt": "taken on Monday"}, "anomaly", ["a.jpg"]),
        ({"Good/a.jpg": PHOTO}, "anomaly", ["Good/a.jpg"]),
        ({"OK/1.jpg": PHOTO, "mask/1.jpg": PHOTO}, "classify", ["OK/1.jpg"]),
        ({"images/a.jpg": PHOTO, "images/b.jpg": PHOTO} | masked(mask()), "locate", ["images/b.jpg"]),
    ],
)
def test_the_task_and_the_good_parts_follow_from_the_folder(tmp_path, files, task, good):
    assert task_of(write(tmp_path, files)) == task
    assert [picture.source for picture in read_good(tmp_path)] == [str(tmp_path / name) for name in good]


def test_good_parts_are_never_guessed(tmp_path):
    with pytest.raises(EdgeError, match="no class folder is named good"):
        read_good(write(tmp_path, {"train/a.jpg": PHOTO, "other/a.jpg": PHOTO}))
    with pytest.raises(EdgeError, match="is split into sets"):
        task_of(write(tmp_path, {"test/a.jpg": PHOTO}))
