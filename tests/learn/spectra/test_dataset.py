import pytest

from edge.errors import EdgeError
from edge.learn.spectra.dataset import holds_spectra, read_labelled


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)


def table(path, header, *rows):
    lines = [f"{row},{number},1,1,1,1\n" for number, row in enumerate(rows)]
    return write(path, f"{header},900,910,920,930,940\n" + "".join(lines))


def scan(path, grid=range(900, 950, 10)):
    return write(path, "".join(f"{nm}\t{nm / 100}\n" for nm in grid))


def test_the_label_is_the_one_text_column_that_is_no_id_and_no_constant(tmp_path):
    rows = ["a,NIR,Oak,1", "b,NIR,oak,NA", "c,NIR,oak,2", "d,NIR,,3", "e,NIR,ash,4", "f,NIR,ash,5,6"]
    notes = []
    found = read_labelled(table(tmp_path / "t.csv", "id,device,kind,moisture", *rows), tell=notes.append)
    assert found.labels == ["oak", "oak", "oak", "ash"]
    assert found.spectra.values[:, 0].tolist() == [0, 1, 2, 4]
    assert [error.split("t.csv")[1][:16] for error in found.unreadable] == [":5: has no kind;", ":7: has 10 cells"]
    assert (found.groups, notes) == (None, ["The labels are in the column kind."])


def test_two_text_columns_need_a_choice(tmp_path):
    path = table(tmp_path / "t.csv", "kind,site", "oak,n", "oak,s", "ash,s")
    with pytest.raises(EdgeError, match=r"kind or site.*--label"):
        read_labelled(path)
    with pytest.raises(EdgeError, match="one of: kind, site"):
        read_labelled(path, "colour")
    assert read_labelled(path, "SITE").labels == ["n", "s", "s"]


@pytest.mark.parametrize("group", [["kind", "board"], ["kind,board"]])
def test_groups_span_columns(tmp_path, group):
    path = table(tmp_path / "t.csv", "kind,board", "oak,1", "ash,1", "oak,1.0", "oak,", "oak,")
    assert read_labelled(path, group=group).groups.tolist() == [0, 1, 0, 2, 3]


def test_a_folder_with_spectra_and_their_labels_is_joined(tmp_path):
    table(tmp_path / "spectra.csv", "ref", "007", "2", "3", "4")
    write(tmp_path / "about.csv", "Reference values\n\nKind;REF;mc\nash;2;1,5\noak;7;2\nash;4;3\nelm;9;4\n")
    found = read_labelled(tmp_path)
    assert (found.labels, found.spectra.values[:, 0].tolist()) == (["oak", "ash", "ash"], [0, 1, 3])
    assert len(found.unreadable) == 1


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("ref,kind\n1,oak\n1,ash\n", "different rows for ref 1"),
        ("id,kind\n1,oak\n", "no column"),
        ("ref,kind\n5,oak\n", "no ref"),
    ],
)
def test_a_doubtful_join_is_refused(tmp_path, labels, cause):
    with pytest.raises(EdgeError, match=cause):
        read_labelled(table(tmp_path / "t.csv", "ref", "1"), labels_table=write(tmp_path / "l.csv", labels))


def test_class_folders_come_onto_the_usual_grid(tmp_path):
    scan(tmp_path / "ash/b1/1.txt", range(880, 960))
    scan(tmp_path / "ash/b1/2.txt")
    scan(tmp_path / "oak/1.txt")
    scan(tmp_path / "oak/short.txt", range(920, 990))
    write(tmp_path / "oak/broken.txt", "nothing")
    found = read_labelled(tmp_path, group=["folder"])
    assert (found.labels, found.groups.tolist()) == (["ash", "ash", "oak"], [0, 0, 1])
    assert found.spectra.values.tolist() == [pytest.approx([9, 9.1, 9.2, 9.3, 9.4])] * 3
    assert ["broken.txt" in found.unreadable[0], "920 to 989" in found.unreadable[1]] == [True, True]


def test_loose_files_are_labelled_by_a_table_of_their_names(tmp_path):
    for name in "abc":
        scan(tmp_path / f"{name}.txt")
    write(tmp_path / "labels.csv", "file,kind\nb,ash\nA.txt,oak\nc,ash\n")
    assert read_labelled(tmp_path).labels == ["oak", "ash", "ash"]


def test_sets_are_not_classes(tmp_path):
    scan(tmp_path / "train/oak/1.txt")
    scan(tmp_path / "test/oak/1.txt")
    with pytest.raises(EdgeError, match="split into sets"):
        read_labelled(tmp_path)


def test_text_files_beside_pictures_are_not_spectra(tmp_path):
    assert not holds_spectra(tmp_path)
    assert holds_spectra(scan(tmp_path / "labels/1.txt"))
    assert holds_spectra(tmp_path)
    assert not holds_spectra(write(tmp_path / "images/1.jpg", ""))
    assert not holds_spectra(tmp_path)
