"""An xlsx workbook's sheets as tab-separated text, so that one reader serves every table."""

import csv
import io
import re
import zipfile

from edge.errors import EdgeError
from edge.spectra.files.axis import MAX_FILE_BYTES

MAX_CELLS = 10_000_000
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)\d""")
_UNPLACED_CELL = re.compile(rb"[<:]c(?=[\s>])(?![^<>]*\sr\s*=)")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,18})""")


def sheets_as_text(content: bytes) -> dict[str, str]:
    """Each visible sheet that holds anything, by its name. There is at least one."""
    try:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum
    except ImportError as error:
        raise EdgeError("xlsx needs python-calamine; pip install '.[spectra]' in edge's checkout") from error
    try:
        _refuse_bomb(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except (EdgeError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise EdgeError(f"is damaged, cut short, locked or no xlsx workbook ({error}); save it again") from error
    texts = {}
    for name, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_as_shown, row) for row in rows)
        if text.getvalue().strip():
            texts[name] = text.getvalue()
    if not texts:
        raise EdgeError("has only empty sheets; give a table with a spectrum in each row")
    return texts


def _as_shown(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())


def _refuse_bomb(content: bytes) -> None:
    """Calamine allocates the whole rectangle up to a sheet's furthest cell, however few are filled."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise EdgeError(f"unpacks to over {MAX_FILE_BYTES // 1_000_000} MB; save it as CSV")
        archive.getinfo("xl/workbook.xml")
        cells = 0
        for member in archive.infolist():
            xml = archive.read(member)  # fails if the member is larger than it claims
            if b"sheetData" in xml:
                columns = 0
                for letter in max(set(_COLUMN.findall(xml)), key=lambda name: (len(name), name), default=b"")[:9]:
                    columns = columns * 26 + letter % 32
                rows = max(map(int, set(_ROW.findall(xml))), default=0)
                if _UNPLACED_CELL.search(xml):  # it follows the cell before it
                    tags = [row.count(b"<") for row in xml.split(b"row>")]
                    rows, columns = rows + len(tags), columns + max(tags) // 2
                cells += rows * columns
        if cells > MAX_CELLS:
            raise EdgeError(f"spans over {MAX_CELLS:,} cells; delete stray cells far from the table, or save it as CSV")
