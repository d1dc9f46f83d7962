"""A small sound file of each format that users bring."""

import json
import struct

import cv2
import numpy as np

_NM = range(900, 1020, 10)
_VALUES = [round(0.3 + 0.013 * at + 0.002 * (at % 3), 3) for at in range(len(_NM))]


def _row(board):
    return f"{board},{('ash', 'oak')[board % 2]}," + ",".join(f"{value + board / 50:.3f}" for value in _VALUES)


SPECTRA = {
    "table.csv": "\n".join(
        [
            "board,kind," + ",".join(map(str, _NM)),
            *(_row(row) for row in range(4)),
            "",
        ]
    ).encode(),
    "columns.csv": "".join(["Wavelength (nm),Value\n", *map("{},{}\n".format, _NM, _VALUES)]).encode(),
    "packed.jdx": b"##TITLE=oak\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n"
    b"##XFACTOR=1\n##YFACTOR=0.01\n"
    b"##FIRSTX=900\n##LASTX=970\n##NPOINTS=8\n##XYDATA=(X++(Y..Y))\n900A0JU\n930A3KV\n970B1\n##END=\n",
    "floats.spc": struct.pack("<BBxbIddIB", 0, 0x4B, -128, len(_NM), 900, 1010, 1, 3).ljust(544, b"\0")
    + np.array(_VALUES, "<f4").tobytes(),
}
LABELS = b"board,kind,moisture\n1,oak,12.5\n2,ash,11.25\n3,oak,9.75\n"

COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": 64, "height": 48}],
    "categories": [{"id": 1, "name": "knot"}, {"id": 2, "name": "crack"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [8, 8, 16, 12]},
        {"image_id": 1, "category_id": 2, "segmentation": [[30, 30, 50, 30, 50, 40]]},
        {"image_id": 1, "category_id": 2, "segmentation": {"size": [48, 64], "counts": [100, 20, 2952]}},
    ],
}
LABELME = {
    "shapes": [
        {"label": "knot", "points": [[8, 8], [24, 20]], "shape_type": "rectangle"},
        {"label": "knot", "points": [[40, 12], [44, 12]], "shape_type": "circle"},
        {"label": "crack", "points": [[30, 30], [50, 30], [50, 40]], "shape_type": "polygon"},
        {"label": "crack", "points": [[10, 40], [20, 40]], "shape_type": "line"},
    ],
    "imagePath": "a.png",
    "imageWidth": 64,
    "imageHeight": 48,
}
_VOC = b"""<annotation>
  <filename>a.png</filename>
  <size><width>64</width><height>48</height></size>
  <object>
    <name>knot</name>
    <bndbox><xmin>8</xmin><ymin>8</ymin><xmax>24</xmax><ymax>20</ymax></bndbox>
  </object>
</annotation>
"""
_YOLO = b"0 0.25 0.3 0.25 0.25\n1 0.5 0.6 0.8 0.6 0.8 0.9\n"
_MASK = cv2.imencode(".png", cv2.rectangle(np.zeros((48, 64), np.uint8), (8, 8), (24, 20), 2, -1))[1].tobytes()
# The first file of each set is the one to damage.
MARKED = {
    "coco": {"marks.json": json.dumps(COCO).encode()},
    "labelme": {"images/a.json": json.dumps(LABELME).encode()},
    "voc": {"images/a.xml": _VOC},
    "yolo": {"labels/a.txt": _YOLO, "classes.txt": b"knot\ncrack\n"},
    "yaml": {"data.yaml": b"nc: 2\nnames:\n  0: knot\n  1: crack\n", "labels/a.txt": _YOLO},
    "mask": {"masks/a.png": _MASK, "classes.txt": b"background\nknot\ncrack\n"},
    "classes": {"classes.txt": b"background\nknot\ncrack\n", "masks/a.png": _MASK},
    "labelmap": {"labelmap.txt": b"background:0,0,0::\nknot:128,0,0::\ncrack:0,128,0::\n", "masks/a.png": _MASK},
}

CONFIG = b"""[station]
name = "top"
source = "sim"
fps = 4.5
mm_per_pixel = 0.25

[belt]
region = [0, 0, 400, 300]

[display]
stations = ["tcp://127.0.0.1:5556"]

[grading]
grades = ["A", "B"]

[[grading.rules]]
defect = ["knot", "stain"]
under_mm = 20
at_most = 3
grade = "B"

[[grading.rules]]
defect = "crack"
within_mm_of_end = 50.5
grade = "reject"
"""


def write_marked(folder, files):
    picture = cv2.imencode(".png", np.full((48, 64, 3), 150, np.uint8))[1].tobytes()
    for name, content in {"images/a.png": picture, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
