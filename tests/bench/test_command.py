import json

import pytest


@pytest.fixture(scope="module")
def desktop(edge_command, tmp_path_factory):
    path = tmp_path_factory.mktemp("bench") / "desktop.json"
    ran = edge_command("bench", "--quick", "--only", "reduce,raw-glcm", "--json", "-o", path)
    assert json.loads(ran.stdout) == json.loads(path.read_text())
    return path


@pytest.fixture
def changed(desktop, tmp_path):
    def write(change):
        result = json.loads(desktop.read_text())
        change(result)
        (path := tmp_path / "other.json").write_text(json.dumps(result))
        return path

    return write


def test_a_run_records_the_floor_the_peers_and_the_start(desktop):
    result = json.loads(desktop.read_text())
    floor, reduced, method = result["rows"]
    assert [row["name"] for row in result["rows"]] == ["floor", "reduce", "raw-glcm"]
    assert (list(floor["peers"]), list(reduced["peers"]), list(method["peers"])) == ([], ["OpenCV"], ["OpenCV + numpy"])
    assert reduced["memory_mb"] * 2**20 >= 128 * 96 * 3
    assert method["one_core"]["p99_ms"] >= method["one_core"]["median_ms"]
    assert (method["all_cores"] is None) == (result["machine"]["cores"] == 1)
    assert [start["name"] for start in result["starts"]] == ["edge --help"]


def test_two_results_give_the_ratio_and_the_belt(edge_command, desktop, changed):
    def slow(result):
        row = result["rows"][2]
        row["one_core"]["median_ms"] *= 8
        row["all_cores"] = row["one_core"] | {"p99_ms": 100, "threads": 4, "samples": 100}

    call = ("bench", desktop, changed(slow), "--view-mm", 500, "--overlap", 20, "--json")
    _, times, _, belt = json.loads(edge_command(*call).stdout)["tables"]
    assert [row[4] for row in times["rows"]] == ["1.0x", "1.0x", "8.0x"]
    assert belt["rows"][0][3] == "16.0"  # 40 frames a second, each with 0.4 m of new belt
    assert json.loads(edge_command(*call, "--camera-fps", 10).stdout)["tables"][3]["rows"][0][3] == "4.00"


@pytest.mark.parametrize(
    ("change", "flag"),
    [({"input": "0"}, "inputs differ"), ({"answer": {"checksum": "0", "numbers": []}}, "answers differ")],
)
def test_differences_are_flagged(edge_command, desktop, changed, change, flag):
    ran = edge_command("bench", desktop, changed(lambda result: result["rows"][1].update(change)))
    assert (ran.exit_code, ran.stdout.count(flag.upper())) == (1, 1)
    assert f"reduce, 0.3 MP: {flag}" in ran.stderr


def test_a_throttled_run_says_so_and_a_name_stays_text(edge_command, desktop, changed, tmp_path):
    def throttled(result):
        result["throttle"] = {"quota": 0.25, "memory_mb": 1024}
        result["machine"]["cpu"] = "<script>|\x1b\n"

    ran = edge_command("bench", desktop, changed(throttled), "--markdown", "--report", page := tmp_path / "page.html")
    assert r"a throttled run of \<script>\|\x1b\n" in ran.stdout
    assert "B is no embedded board" in ran.stdout
    assert "a throttled run of &lt;script&gt;" in page.read_text()
    assert page.read_text().count("<circle") == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_as_windows_saves_it(edge_command, desktop, tmp_path, encoding):
    (path := tmp_path / "saved.json").write_text(desktop.read_text(), encoding, newline="\r\n")
    assert edge_command("bench", path).stdout == edge_command("bench", desktop).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda result: result.update(format=2), "has format 2"),
        (lambda result: result.update(rows=[]), "$.rows"),
        (lambda result: result["rows"][0]["one_core"].update(p99_ms=0), "p99_ms"),
        (lambda result: result["rows"][0]["one_core"].update(median_ms=float("nan")), "median_ms"),
        (lambda result: result["machine"].update(cpu="\ud800"), "is damaged"),
        (lambda result: [row.update(size="5 MP") for row in result["rows"]], "no case in common"),
    ],
)
def test_a_wrong_result_is_refused(edge_command, desktop, changed, change, cause):
    ran = edge_command("bench", desktop, changed(change), "--json")
    assert (ran.exit_code, ran.stdout, cause in ran.stderr) == (1, "", True)


@pytest.mark.parametrize(
    "content", [None, b"", b'{"format": 1, "ti', b"[" * 10**5, b"\xff\xd8\xff", 2**22], ids=range(6)
)
def test_a_file_that_is_no_result_is_named(edge_command, tmp_path, content):
    if content is not None:
        (tmp_path / "odd.json").write_bytes(bytes(content))
    ran = edge_command("bench", tmp_path / "odd.json")
    assert (ran.exit_code, "odd.json: " in ran.stderr, "edge bench -o FILE" in ran.stderr) == (1, True, True)


@pytest.mark.parametrize(
    "call", ["a b c", "a -o b", "a --report a", "--quota 50", "--only nothing", "--json --markdown", "--overlap nan"]
)
def test_a_wrong_call_is_refused_before_any_work(edge_command, call):
    assert edge_command("bench", *call.split()).exit_code == 2
