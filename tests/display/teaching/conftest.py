import pytest

from edge.archive import Archive
from edge.nodes.display.teaching import Teaching, jobs


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "archive") as archive:
        yield archive


@pytest.fixture
def teaching(tmp_path, archive, monkeypatch):
    monkeypatch.setattr(jobs, "yield_to_the_station", lambda pid: None)  # or a loaded machine would starve the job
    teaching = Teaching(tmp_path / "teach", archive)
    yield teaching
    teaching.close()
