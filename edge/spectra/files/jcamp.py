"""JCAMP-DX, plain or compressed, held to the checks that the format carries."""

import re

import numpy as np

from edge.arrays import Array
from edge.errors import EdgeError
from edge.spectra.files.axis import refuse_size, rising_nm, spectra_of, unit_in
from edge.spectra.spectrum import Spectra

_PLAIN = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[Ee][-+]?\d++)?")
_TOKEN = re.compile(r"[-+@%A-Za-s]?[\d.]++|[^\s,;]")
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]")  # E and e may also start an exponent
# A letter stands for the sign and the first digit of a value, of a difference, or of a count of repeats.
_VALUE = dict(zip("ihgfedcba@ABCDEFGHI", map(str, range(-9, 10)), strict=True))
_DIFFERENCE = dict(zip("rqponmlkj%JKLMNOPQR", map(str, range(-9, 10)), strict=True))
_REPEATS = dict(zip("STUVWXYZs", map(str, range(1, 10)), strict=True))
_MAX_BLOCKS = 1000
_MAX_VALUES = 5_000_000  # a few letters can stand for any number of them

Block = dict[str, str]


def read_jcamp(name: str, text: str) -> Spectra:
    blocks = [block for block in _blocks(text) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise EdgeError("has no XYDATA or XYPOINTS, so no optical spectrum; export the spectrum itself, not its peaks")
    if len(blocks) > 1 and any(re.search(r"\b(dark|reference)\b", block["TITLE"], re.I) for block in blocks):
        raise EdgeError(
            "holds a sample's signal beside its dark or reference signal, and it is ambiguous whether they were "
            "applied; export the finished spectrum alone, as text or SPC"
        )
    if sum(abs(_number(block, "NPOINTS")) for block in blocks) > _MAX_VALUES:
        raise EdgeError(f"holds over {_MAX_VALUES:,} values; split it into several files")
    grids, rows = [], []
    for block in blocks:
        stated = block.get("XUNITS", "").strip()
        if (stated and not unit_in(stated)) or "RAMAN" in block.get("DATATYPE", "").upper():
            kind = stated[:40] if stated and not unit_in(stated) else "Raman shift"
            raise EdgeError(f"its axis is {kind}, not wavelength; give an optical spectrum")
        with np.errstate(all="ignore"):  # numbers that overflow are refused below
            axis, values = _points(block)
        wavelengths_nm, order = rising_nm(axis, unit_in(stated))
        grids.append(wavelengths_nm)
        rows.append(values[order])
        if not np.array_equal(grids[0], wavelengths_nm):
            raise EdgeError("holds spectra with different wavelengths; export each to a file of its own")
    return spectra_of(name, grids[0], np.array(rows), range(1, len(rows) + 1))


def _blocks(text: str) -> list[Block]:
    """Each TITLE opens a block, which an END must close. Blocks may lie inside a linking one."""
    blocks: list[Block] = []
    unclosed: list[Block] = []
    for record in re.split(r"\n[ \t]*+##", "\n" + re.sub(r"\$\$.*", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE" or (not blocks and label == "JCAMPDX"):
            if not unclosed or "TITLE" in unclosed[-1]:
                blocks.append({})
                unclosed.append(blocks[-1])
            if len(blocks) > _MAX_BLOCKS:
                raise EdgeError(f"has over {_MAX_BLOCKS:,} blocks; export them as a table")
        if unclosed and label == "END":
            unclosed.pop().setdefault("TITLE", "")
        elif unclosed:
            unclosed[-1][label] = value
    if unclosed:
        raise EdgeError("lacks its closing ##END=: it is cut short; export it again")
    return blocks


def _number(block: Block, label: str, default: float | None = None) -> float:
    text = block.get(label, "").strip().replace(",", ".")
    if _PLAIN.fullmatch(text) and np.isfinite(float(text)):
        return float(text)
    if text or default is None:
        raise EdgeError(f"has no number in ##{label}=; export it again")
    return default


def _points(block: Block) -> tuple[Array, Array]:
    form, _, body = block.get("XYDATA", block.get("XYPOINTS", "")).partition("\n")
    form = "".join(form.split()).upper()
    if form not in ("(X++(Y..Y))", "(XY..XY)"):
        raise EdgeError(f"its data are laid out as {form[:30]!r}; export them as (X++(Y..Y)) or (XY..XY)")
    count = int(_number(block, "NPOINTS"))
    refuse_size(1, count)
    try:
        if form == "(XY..XY)":
            pairs = np.array(body.replace(",", " ").replace(";", " ").split(), np.float64).reshape(-1, 2)
            axis, values = pairs[:, 0] * _number(block, "XFACTOR", 1), pairs[:, 1]
        else:
            axis = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), count)
            values = np.array(_ordinates(body, count), np.float64)
    except EdgeError:
        raise
    except (ValueError, IndexError) as error:
        raise EdgeError("has a missing or malformed number among its data; export it again") from error
    if len(values) != count:
        raise EdgeError(f"has {len(values):,} points, but ##NPOINTS= says {count:,}: it is damaged; export it again")
    return axis, values * _number(block, "YFACTOR", 1)


def _ordinates(body: str, count: int) -> list[str] | list[float]:
    """The Ys of lines that each start with an X."""
    if not _COMPRESSED.search(body):
        spaced = body.replace(",", " ").replace("+", " +").replace("-", " -")
        for letter in "Ee":
            spaced = spaced.replace(f"{letter} +", f"{letter}+").replace(f"{letter} -", f"{letter}-")
        plain = [cell for line in spaced.splitlines() for cell in line.split()[1:]]
        if len(plain) == count or "E" not in body.upper():
            return plain
    values: list[float] = []
    is_checked = False  # after a difference, the next line starts by repeating the last value
    for line in body.splitlines():
        if not (tokens := _TOKEN.findall(line)[1:]):
            continue
        row, ends_in_difference = _expanded(tokens, count + 1)
        if is_checked:
            is_closing_zero = len(values) == count and row == [0]  # some writers end with this in place of the check
            if abs(row.pop(0) - values[-1]) > 1e-6 and not is_closing_zero:
                raise EdgeError(
                    f"fails its own check at the line {line.strip()[:20]!r}: it is damaged; export it again"
                )
        values += row
        is_checked = ends_in_difference
        if len(values) > count:
            break
    return values


def _expanded(tokens: list[str], most: int) -> tuple[list[float], bool]:
    """A line's values, and whether the last came from a difference."""
    row: list[float] = []
    difference = None
    for token in tokens:
        letter = token[0]
        if letter in _DIFFERENCE:
            difference = float(_DIFFERENCE[letter] + token[1:])
            row.append(row[-1] + difference)
        elif letter in _REPEATS:
            for _ in range(min(int(_REPEATS[letter] + token[1:]) - 1, most + 1 - len(row))):
                row.append(row[-1] + (difference or 0))
        else:
            difference = None
            row.append(float(_VALUE.get(letter, letter) + token[1:]))
    return row, difference is not None
