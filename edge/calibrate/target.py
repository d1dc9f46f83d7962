"""The printable ChArUco target. The same pattern fits A4 and Letter."""

import io

import cv2
from PIL import Image, ImageDraw, ImageFont

COLUMNS, ROWS = 21, 15
SQUARE_MM = 12
LONG_MM, SHORT_MM = COLUMNS * SQUARE_MM, ROWS * SQUARE_MM
MARKER_SHARE = 0.6  # of a square's side; the white that is left shows the light
PAPERS_MM = {"a4": (297.0, 210.0), "letter": (279.4, 215.9)}
_DOTS_PER_MM = 20  # makes each cell of a marker a whole number of dots


def board() -> cv2.aruco.CharucoBoard:
    """In units of one square, from the top left corner of the pattern, whose first square is black."""
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    return cv2.aruco.CharucoBoard((COLUMNS, ROWS), 1.0, MARKER_SHARE, markers)


def target_pdf(paper: str) -> bytes:
    page = Image.new("1", [round(side * _DOTS_PER_MM) for side in PAPERS_MM[paper]], 1)
    pattern = Image.fromarray(board().generateImage((LONG_MM * _DOTS_PER_MM, SHORT_MM * _DOTS_PER_MM)))
    left, top = (page.width - pattern.width) // 2, (page.height - pattern.height) // 2 - 2 * _DOTS_PER_MM
    page.paste(pattern, (left, top))
    words = (
        f"edge calibrate: print at 100% on matt paper. The pattern should measure {LONG_MM} x {SHORT_MM} mm. "
        "Lay it flat, at the height of the parts' top face."
    )
    place = (left, top + pattern.height + 4 * _DOTS_PER_MM)
    ImageDraw.Draw(page).text(place, words, fill=0, font=ImageFont.load_default(3.4 * _DOTS_PER_MM))
    file = io.BytesIO()
    page.save(file, "PDF", resolution=25.4 * _DOTS_PER_MM, title="edge target", creationDate=None, modDate=None)
    return file.getvalue()
