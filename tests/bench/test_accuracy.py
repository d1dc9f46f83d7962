from importlib.util import find_spec

import pytest

from benchmarks import accuracy


def test_every_command_and_page_exists():
    for figures in accuracy.FIGURES.values():
        assert (accuracy.CHECKOUT / "docs" / figures.page).is_file()
        assert all(find_spec(command.split()[0]) for command in figures.commands)


@pytest.mark.parametrize(("name", "cause"), [("locate", "lacks wood-boards"), ("nothing", "choose from classify")])
def test_a_wrong_call_is_refused_before_any_work(tmp_path, capsys, name, cause):
    with pytest.raises(SystemExit):
        accuracy.main([str(tmp_path), "line", name])
    assert cause in capsys.readouterr().err


def test_a_failure_is_named_and_the_rest_still_run(tmp_path, monkeypatch, capfd):
    (data := tmp_path / "my DATA").mkdir()
    (data / "good.json").write_text("1234567")
    figures = {name: accuracy.Figures("", (), (f"json.tool DATA/{name}.json",)) for name in ("bad", "good")}
    monkeypatch.setattr(accuracy, "FIGURES", figures)
    assert accuracy.main([str(data)]).endswith(": bad")
    assert "1234567" in capfd.readouterr().out
