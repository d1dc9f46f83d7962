import io
import struct
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import EdgeError
from edge.spectra.files import axis, read_columns, read_spectra, spectra_in

NM = [939.5, 950, 1000, 1100.25, 1250, 1600]
VALUES = [[0.25, -0.5, 1.125, 2, 3e-5, 7], [1, 2, 3, 4, 5.5, 6]]
ROWS = [["kind", *NM], ["Épicéa", *VALUES[0]], ["oak", *VALUES[1]]]


def delimited(rows, delimiter=",", cell="{}"):
    return "".join(delimiter.join(map(cell.format, row)) + "\n" for row in rows)


def headed(cell, numbers=NM):
    return delimited([["kind", *map(cell.format, numbers)], *ROWS[1:]])


def workbook(*sheets, extra=""):
    def cell(value, place):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    content, numbers = io.BytesIO(), range(1, len(sheets) + 1)
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
        links = "".join(
            f'<Relationship Id="r{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers
        )
        root = f'<Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, rows in zip(numbers, sheets, strict=True):
            xml = "".join(
                f'<row r="{r}">' + "".join(cell(v, f"{chr(65 + c)}{r}") for c, v in enumerate(row)) + "</row>"
                for r, row in enumerate(rows, 1)
            )
            archive.writestr(f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{xml}{extra}</sheetData></worksheet>")
    return content.getvalue()


def spc(rows, kind="<i4", exponents=(4, 6), unit=3, stored_axis=False):
    flags = (len(rows) > 1) * 4 + (kind == "<i2") + stored_axis * 128
    exponents = [-128] * 2 if kind == "<f4" else exponents
    content = struct.pack("<BBxbIddIB", flags, 0x4B, exponents[0], 6, 1000, 1500, len(rows), unit).ljust(512, b"\0")
    content += np.array(NM, "<f4").tobytes() * stored_axis
    for row, exponent in zip(rows, exponents, strict=False):
        scale = 1 if kind == "<f4" else 2.0 ** (8 * int(kind[-1]) - exponent)
        content += struct.pack("<Bb30x", 0, exponent) + (np.array(row) * scale).astype(kind).tobytes()
    return content


def jcamp(data, form="XYDATA=(X++(Y..Y))", unit="NANOMETERS", title="oak"):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ note\n##XUNITS={unit}\n##FIRSTX=1000\n##LASTX=1900\n"
        f"##YFACTOR=0.5\n##NPOINTS=10\n##{form}\n{data}\n##END=\n"
    )


TABLE = delimited(ROWS)
PAIRS = list(zip(NM, VALUES[0], strict=True))
OCEAN = (
    "Number of Pixels in Processed Spectrum: 6\n>>>>>Begin Processed Spectral Data<<<<<\n{}>>>>>End Processed<<<<<\n"
)
DIFFERENCES = jcamp("1000AJT%\n1300Cj%Tm\n1700bA0T")


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_spectra(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.rstrip(),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", ",,\n"),
        TABLE.replace("\n", "\n\n,,,,,,\n"),
        TABLE.replace("0.25,-0.5", "+.25,\u22120.5"),
        "Scans of 4 May, line 2\n\n" + TABLE,
        delimited(ROWS, "\t"),
        delimited(ROWS, ", "),
        delimited(ROWS, ";").replace(".", ","),
        delimited(ROWS, "\t").replace(".", ","),
        delimited(ROWS, cell='"{}"'),
        delimited(ROWS, cell='"{}"').replace(".", ","),
        delimited(row[::-1] for row in ROWS),
        delimited([*row[1:3], row[0], *row[3:]] for row in ROWS),
        delimited([ROWS[0], ROWS[1], ROWS[0], ROWS[2]]),
        headed("X{}"),
        headed("band{}"),
        headed("{} NM"),
        headed("{} µm", [nm / 1000 for nm in NM]),
        headed("{} cm-1", [1e7 / nm for nm in NM]),
        headed("{}", [1e7 / nm for nm in NM]),
        "Wavelength in microns\n" + headed("{}", [nm / 1000 for nm in NM]),
    ],
)
def test_a_table_as_people_save_it(read, text):
    spectra = read(text)
    assert spectra.wavelengths_nm == pytest.approx(NM, rel=1e-12)
    assert spectra.values.tolist() == VALUES
    assert (spectra.columns, spectra.faults) == ({"kind": ["Épicéa", "oak"]}, {})


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ash,1,2,x,4,5,6", "'x' in column 1000"),
        ("ash,1,2,,4,5,6", "no value in column 1000"),
        ("ash,1,2,inf,4,5,6", "inf at 1000 nm"),
        ("ash,1,2,3.4e38,4,5,6", "at 1000 nm"),
        ("ash,1,2,3", "4 cells"),
        ("ash,1,2,3,4,5,6,7", "8 cells"),
        ('ash,1,2,"3,000",4,5,6', "thousands"),
    ],
)
def test_a_bad_row_keeps_its_place(read, row, cause):
    spectra = read(TABLE + delimited(ROWS[1:]) * 999 + row + "\n" + delimited(ROWS[1:]))
    assert list(spectra.faults) == [2000]
    assert cause in spectra.faults[2000]
    assert np.isnan(spectra.values[2000]).all()
    assert np.delete(spectra.values, 2000, 0).tolist() == VALUES * 1001
    assert spectra.sources[2000].endswith("a.csv:2002")
    assert spectra.columns["kind"][2000] == "ash"


def test_rows_that_get_shorter_are_all_kept(read):
    rows = [[0.123456789012] * 6] * 1500 + [[number % 10] * 6 for number in range(5000)]
    assert read(delimited([NM, *rows])).values.tolist() == rows


def test_every_digit_is_kept(read):
    values = np.random.default_rng(0).normal(size=(50, 6)) * 10.0 ** np.arange(-9, 9, 3)
    assert np.array_equal(read(delimited([NM, *values.tolist()])).values, values)


@pytest.mark.parametrize(
    "text",
    [
        delimited(PAIRS),
        delimited(PAIRS[::-1], "  "),
        delimited(PAIRS, ", "),
        delimited(PAIRS, cell='"{}"'),
        delimited(PAIRS, ";").replace(".", ","),
        delimited(PAIRS, " ").replace(".", ","),
        delimited(PAIRS, cell='"{}"').replace(".", ","),
        "Slit: 25 um\n" + OCEAN.format(delimited(PAIRS, "\t")),
        "reflectance,wavelength\n" + delimited(pair[::-1] for pair in PAIRS),
        "x (um),y\n" + delimited((nm / 1000, value) for nm, value in PAIRS),
    ],
)
def test_two_columns(read, text):
    spectra = read(text, "a.TXT")
    assert spectra.wavelengths_nm == pytest.approx(NM)
    assert spectra.values.tolist() == VALUES[:1]


@pytest.mark.parametrize(
    "text",
    [
        jcamp("1000 1 2 3 3 2\n1500 2 2 -2 1.0E+01 1E1"),
        jcamp("1000+1+2+3+3+2\n1500+2+2-2+10+10"),
        jcamp("1000ABCCB\n1500BBbA0A0"),
        DIFFERENCES,
        jcamp(
            delimited(zip(range(1000, 2000, 100), [1, 2, 3, 3, 2, 2, 2, -2, 10, 10], strict=True)), "XYPOINTS=(XY..XY)"
        ),
    ],
)
def test_jcamp_in_each_compression(read, text):
    spectra = read(text, "a.jdx")
    assert spectra.wavelengths_nm.tolist() == list(range(1000, 2000, 100))
    assert spectra.values.tolist() == [[0.5, 1, 1.5, 1.5, 1, 1, 1, -1, 5, 5]]


@pytest.mark.parametrize("kind", ["<i4", "<i2", "<f4"])
@pytest.mark.parametrize("count", [1, 2])
def test_spc(read, kind, count):
    spectra = read(spc(VALUES[:count], kind), "a.spc")
    assert spectra.wavelengths_nm.tolist() == list(range(1000, 1600, 100))
    assert spectra.values == pytest.approx(np.array(VALUES[:count]), abs=1e-4)
    assert read(spc(VALUES[:count], kind, stored_axis=True), "a.spc").wavelengths_nm.tolist() == NM


@pytest.mark.parametrize("first", ["-0.5", "+0.5", ".5", "-5E-1"])
def test_the_first_point_may_have_any_value(read, first):
    assert read(f"930,{first}\n" + delimited(PAIRS)).values.tolist() == [[float(first), *VALUES[0]]]


def test_wavenumbers_turn_the_values_round(read):
    spectra = read(spc(VALUES[1:], unit=1), "a.spc")
    assert spectra.wavelengths_nm[[0, -1]] == pytest.approx([1e7 / 1500, 1e4])
    assert spectra.values.tolist() == [VALUES[1][::-1]]


def test_a_workbook_is_read_from_its_sheet_of_spectra(read):
    spectra = read(workbook([["notes"]], [["Title"], [], *ROWS]), "a.xlsx")
    assert (spectra.values.tolist(), spectra.columns) == (VALUES, {"kind": ["Épicéa", "oak"]})
    assert spectra.sources[0].endswith("a.xlsx:4")


REFUSED = [
    ("a.csv", "", "is empty"),
    ("a.csv", delimited(ROWS[:1]), "no spectrum below"),
    ("a.csv", TABLE.encode("utf-16"), "UTF-16"),
    ("a.csv", TABLE.replace("1250", "1000"), "1000 twice"),
    ("a.csv", TABLE.replace("1100.25", '"1,100.25"'), "thousands"),
    ("a.csv", TABLE.replace("Épicéa", '"ash'), "line 2 has a stray quotation"),
    ("a.csv", headed("V{}", range(1, 7)), "no unit"),
    ("a.csv", headed("{}", range(400, 4001, 720)), "no unit"),
    ("a.csv", delimited([[900, 700, 950, 600, 990, 500, 999]] * 3), "neither rises nor falls"),
    ("a.csv", delimited([[f"{k}{nm}" for k in ("raw", "dark") for nm in NM], [1] * 12]), "two spectra in a row"),
    ("a.csv", delimited((*pair, 1) for pair in PAIRS), "3 numbers each"),
    ("a.csv", delimited(PAIRS) + "17", "line 7"),
    ("a.csv", delimited(PAIRS).replace("0.25", "n/a", 1), "939.5,n/a"),
    ("a.csv", "1," * 4_000_001, "8,000,000 characters"),
    ("a.txt", OCEAN.format(delimited(PAIRS[:5])), "cut short"),
    ("a.jdx", DIFFERENCES.replace("1300C", "1300D"), "fails its own check"),
    ("a.jdx", jcamp("1000 1 2 3 4 5 6"), "NPOINTS"),
    ("a.jdx", jcamp("1000As99999999999"), "NPOINTS"),
    ("a.jdx", DIFFERENCES.replace("NPOINTS=10", "NPOINTS=200000") * 26, "5,000,000 values"),
    ("a.jdx", jcamp("1000As", unit="HZ"), "HZ"),
    ("a.jdx", DIFFERENCES + DIFFERENCES.replace("oak", "DARK SPECTRUM"), "ambiguous"),
    ("a.spc", spc(VALUES, unit=5), "minutes"),
    ("a.spc", b"\xd0\xcf\x11\xe0" * 200, "private"),
    ("a.asd", b"as7", "private format of ASD"),
    ("a.xlsx", workbook(ROWS, ROWS), "S1, S2"),
    ("a.xlsx", workbook(ROWS, extra='<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'), "cells"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(EdgeError, match=f"{name}: .*{cause}"):
        read(content, name)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(axis, "MAX_SPECTRA", 1)
    with pytest.raises(EdgeError, match="split it"):
        read(TABLE)
    monkeypatch.setattr("edge.spectra.files.workbook.MAX_FILE_BYTES", 10_000)
    with pytest.raises(EdgeError, match="unpacks to over"):
        read(workbook(ROWS, extra=" " * 10_000), "a.xlsx")


SAMPLES = {
    "a.jdx": DIFFERENCES.rstrip("=\n").encode() + b"=",
    "a.spc": spc(VALUES, stored_axis=True),
    "a.xlsx": workbook(ROWS),
    "a.txt": OCEAN.format(delimited(PAIRS, "\t")).encode(),
    "a.csv": TABLE.encode(),
    "b.csv": delimited(ROWS, ";", '"{}"').replace(".", ",").encode(),
}


@pytest.mark.parametrize("name", ["a.jdx", "a.spc", "a.xlsx", "a.txt"])
def test_a_file_cut_anywhere_before_its_closing_mark_is_refused(read, name):
    whole = SAMPLES[name]
    for length in range(len(whole) - {"a.jdx": 1, "a.txt": 6}.get(name, 0)):
        with pytest.raises(EdgeError):
            read(whole[:length], name)


PIECES = st.binary(max_size=4) | st.sampled_from(
    [*map(str.encode, '\n\t,;" -.E9%'), b"1e999", b"nan", b"##", b"\xff" * 8]
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=200, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(edits=st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 8), PIECES), min_size=1, max_size=4))
def test_a_damaged_file_is_refused_or_well_formed(tmp_path, name, edits):
    content = bytearray(SAMPLES[name])
    for at, length, piece in edits:
        at %= len(content)
        content[at : at + length] = piece
    (tmp_path / name).write_bytes(content)
    with suppress(EdgeError):
        assert len(set(map(len, read_columns(tmp_path / name).values()))) == 1
    try:
        spectra = read_spectra(tmp_path / name)
    except EdgeError:
        return
    assert spectra.values.shape == (len(spectra.sources), len(spectra.wavelengths_nm))
    assert (np.diff(spectra.wavelengths_nm) > 0).all()
    assert np.flatnonzero(~np.isfinite(spectra.values).all(axis=1)).tolist() == list(spectra.faults)


def test_a_folder_lists_only_spectra(tmp_path):
    for name in ("b.SPC", "a.csv", "README.txt", "~$a.xlsx", ".a.csv", "a.png"):
        (tmp_path / name).touch()
    assert spectra_in(tmp_path) == [str(tmp_path / "a.csv"), str(tmp_path / "b.SPC")]
