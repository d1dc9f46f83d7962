import json
from contextlib import closing
from threading import Event
from urllib.parse import urlencode

import msgspec
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from edge.bus import wire
from edge.capture.source import Unreadable
from edge.messages import Defect
from edge.station.spectra.socket import SpectrumSocket
from tests.display.rig import running_display, running_station, verdict
from tests.fuzz.damage import ODD_NUMBERS, ODD_TEXTS, damaged_json, nested, tries
from tests.taught import png

VERDICT = verdict(0, box=(1, 2, 3, 4), defects=[Defect(label="knot", confidence=0.9, box=(1, 2, 3, 4))])
SPECTRUM = {"name": "a", "trigger": 1, "wavelengths": [900, 910, 920], "values": [0.1, 0.2, 0.3]}
COMMANDS = [
    {"command": "trigger", "id": 1},
    {"command": "load", "name": "none"},
    {"command": "fetch", "recipe": "a1", "offset": 0},
    {"command": "put", "name": "a", "size": 3, "offset": 0, "data": "AAAA"},
    {"command": "region", "region": [0, 0, 200, 200]},
    {"command": "resend", "run": "RUN", "seq": 0},
    {"command": "pictures", "run": "RUN", "part": 0, "longest_side": 64},
    {"command": "snapshot", "box": [0, 0, 64, 64], "longest_side": 64, "format": "png"},
]
PICTURE = {"product": "boards", "picture": "PICTURE"}
QUERIES = {
    "teach/pile": {"product": "boards", "offset": 0, "limit": 5},
    "teach/examples": {"product": "boards", "label": "knot", "offset": 0, "limit": 5},
    "teach/picture": PICTURE | {"side": 64, "x": 0, "y": 0, "width": 20, "height": 20},
    "teach/board": PICTURE,
    "teach/expected": {"product": "boards", "lesson": "a"},
    "archive/verdicts": {"station": "top", "since": "2020-01-01T00:00Z", "label": "a", "limit": 5},
    "archive/report": {"station": "top", "since": "2020-01-01T00:00Z", "until": "2021-01-01T00:00Z"},
    "archive/recipe": {"id": "a1"},
    "live/figures": {"station": "top"},
    "setup/frame": {"station": "top", "x": 0.5},
}
BODIES = {
    "teach/create": {"product": "new", "kind": "parts"},
    "teach/name": {"product": "boards", "items": ["PICTURE"], "label": "clear"},
    "teach/to-pile": {"product": "boards", "items": ["PICTURE"]},
    "teach/mark": PICTURE | {"marks": [{"box": [5, 5, 20, 20], "label": "knot"}]},
    "teach/passing": {"product": "boards", "label": "knot", "passes": True},
    "teach/live": {"product": "boards", "station": "top", "lesson": "a"},
    "archive/correct": {"id": 1, "label": "knot"},
    "setup/region": {"station": "top", "region": [0, 0, 200, 200]},
    "setup/threshold": {"station": "top", "recipe": "a1", "threshold": 0.5},
}


@tries(80)
@given(body=damaged_json(msgspec.to_builtins(VERDICT)), topic=st.sampled_from(list(wire.TOPICS)))
def test_a_message_on_the_bus_is_read_or_ignored(body, topic):
    if message := wire.decode([topic, body]):
        assert wire.decode(wire.encode(message)) == message


def test_a_deeply_nested_message_is_ignored():
    assert wire.decode([b"verdict", nested(msgspec.to_builtins(VERDICT))]) is None


@pytest.fixture(scope="module")
def instrument():
    with (
        closing(SpectrumSocket("tcp://127.0.0.1:*", None)) as source,
        zmq.Context.instance().socket(zmq.PUSH) as socket,
    ):
        socket.connect(source.name)
        yield socket, filter(None, source.readings(Event()))


@tries(60)
@given(body=damaged_json(SPECTRUM))
def test_every_message_of_an_instrument_is_one_reading(body, instrument):
    instrument[0].send(body)
    spectra = next(instrument[1]).spectra
    assert isinstance(spectra, Unreadable) or spectra.values.shape == (1, len(spectra.wavelengths_nm))


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    publish = f"ipc://{tmp_path_factory.mktemp('bus')}/top"
    with running_station(publish=publish, fps=20), zmq.Context.instance().socket(zmq.DEALER) as socket:
        socket.rcvtimeo, socket.linger = 120_000, 0
        socket.connect(wire.command_endpoint(publish))

        def ask(body):
            socket.send(body)
            return json.loads(socket.recv())

        yield ask


@tries(60)
@given(body=st.sampled_from(COMMANDS).flatmap(damaged_json))
def test_a_station_answers_every_command_and_lives_on(body, ask):
    run = ask(b'{"command": "ping"}')["run"]
    assert ask(body.replace(b"RUN", run.encode()))["run"] == run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_display(tmp_path_factory.mktemp("display")) as site:
        site.display.archive.add("top", VERDICT)
        site.display.teaching.create("boards", "boards")
        (site.picture,) = site.display.teaching.add_upload("boards", "a.png", png("good", 1), None).pictures
        yield site.log_in()


@tries(80)
@given(data=st.data())
def test_the_display_answers_or_explains_every_query(data, site):
    query = dict(QUERIES[path := data.draw(st.sampled_from(list(QUERIES)))])
    query[data.draw(st.sampled_from(list(query)))] = data.draw(st.sampled_from(ODD_NUMBERS + ODD_TEXTS))
    reply = site.get(f"/api/{path}?{urlencode(query, errors='surrogatepass')}".replace("PICTURE", site.picture))
    assert reply.status == 200 or (reply.status in (400, 404) and reply.json["error"])


@tries(80)
@given(data=st.data())
def test_the_display_answers_or_explains_every_body(data, site):
    body = data.draw(damaged_json(BODIES[path := data.draw(st.sampled_from(list(BODIES)))]))
    reply = site.post(f"/api/{path}", body.replace(b"PICTURE", site.picture.encode()))
    assert reply.status == 200 or (reply.status in (400, 404) and reply.json["error"])
