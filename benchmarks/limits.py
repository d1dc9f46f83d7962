"""Input just past the limits of docs/limits.md, through the installed command and its sockets, under caps.

Usage: python benchmarks/limits.py
"""

import io
import json
import os
import resource
import socket
import struct
import subprocess
import sys
import time
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import zmq

from edge import commands, decoding
from edge.bus import answerer
from edge.config import grading, reading
from edge.inspection import recipe
from edge.learn.annotations import classes, packed, text, yolo
from edge.nodes.display import login, state
from edge.nodes.display.teaching import MOST_UPLOAD_BYTES
from edge.spectra.files import axis, jcamp
from edge.spectra.files import text as lines
from edge.station.spectra.socket import MOST_BYTES as MOST_SPECTRUM_BYTES
from edge.vision import profile

EDGE = Path(sys.executable).with_name("edge")
SPECTRAL = str(Path(__file__).resolve().parents[1] / "tests/fixtures/spectra-1.recipe")
CAP_BYTES, CAP_S = 2**30, 30
NESTED = b"[" * 20_000
Case = tuple[str, str, Callable[[], str]]  # what is tried, what the refusal must say, and the trial


def started(*arguments: str) -> subprocess.Popen[str]:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CAP_S, CAP_S))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([EDGE, *arguments], text=True, preexec_fn=cap, **pipes)


def refusal_of(*arguments: str) -> str:
    output = (child := started(*arguments)).communicate()[0]
    return output if child.returncode in (1, 2) else f"exit status {child.returncode}"


@contextmanager
def running(*arguments: str) -> Iterator[None]:
    with started(*arguments) as child:
        try:
            yield
        finally:
            child.terminate()


def file(name: str, content: bytes | str = b"", size: int = 0) -> str:
    """Filled up to `size` with a hole, which takes no room."""
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.truncate(path, size or path.stat().st_size)
    return name


def zipped(name: str, member: str, size: int, content: bytes = b"") -> str:
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as outer, outer.open(member, "w") as inner:
        inner.write(content)
        for start in range(0, size, 2**24):
            inner.write(bytes(min(2**24, size - start)))
    return name


def png(width: int, height: int) -> bytes:
    """A small picture whose header claims this size."""
    real = cv2.imencode(".png", np.zeros((100, 100, 3), np.uint8))[1].tobytes()
    header = b"IHDR" + struct.pack(">II", width, height) + real[24:29]
    return real[:12] + header + zlib.crc32(header).to_bytes(4) + real[33:]


def file_cases() -> Iterator[Case]:
    def picture(path: str) -> Callable[[], str]:
        return partial(refusal_of, "inspect", "softwood", path)

    def opened(path: str) -> Callable[[], str]:
        return partial(refusal_of, "inspect", path, "a.png")

    def config(name: str, content: bytes | str) -> Callable[[], str]:
        return partial(refusal_of, "inspect", "softwood", "a.png", "--config", file(name, content))

    def spectra(path: str) -> Callable[[], str]:
        return partial(refusal_of, "inspect", SPECTRAL, path)

    def marked(folder: str, name: str, content: bytes | str, size: int = 0) -> Callable[[], str]:
        for usual in (("images/a.png", png(100, 100)), ("classes.txt", "knot"), ("labels/a.txt", "0 .5 .5 .2 .2")):
            file(f"{folder}/{usual[0]}", usual[1])
        file(f"{folder}/{name}", content, size)
        return partial(refusal_of, "train", folder, "-o", "a.recipe")

    yield "pixels", "million pixels", picture(file("wide.png", png(12_000, decoding.MAX_PIXELS // 12_000 + 1)))
    yield "picture's file", "the limit", picture(file("big.png", png(100, 100), decoding.MAX_FILE_BYTES + 1))
    yield "recipe", "unpacks to over", opened(zipped("big.recipe", "array0.npy", recipe.MAX_UNPACKED_BYTES + 1))
    yield "recipe's JSON", "the limit", opened(zipped("wordy.recipe", "recipe.npy", recipe.MAX_HEAD_BYTES + 1))
    np.save(head := io.BytesIO(), np.frombuffer(b'{"a":' + NESTED, np.uint8))
    yield "recipe's nesting", "is damaged", opened(zipped("deep.recipe", "recipe.npy", 0, head.getvalue()))
    yield "config", "kB, the limit", config("big.toml", "#" * (reading.MOST_BYTES + 1))
    yield "config's dots", "dots, the limit", config("dots.toml", "a." * (reading.MOST_DOTS + 1) + "a = 1")
    yield "config's nesting", "nested too deeply", config("deep.toml", b"a = " + NESTED)
    rule = '[[grading.rules]]\ndefect = "any"\ngrade = "A"\n'
    yield "rules", "the limit", config("rules.toml", rule * (grading.MOST_RULES + 1))
    big = file("big.json", "{", profile._MOST_BYTES + 1)
    yield "profile", "is over", config("profile.toml", f'[calibration]\nprofile = "{big}"')
    yield "annotation file", "the limit", marked("m1", "labels/a.txt", "0 .5 .5 .2 .2\n", text.MAX_BYTES + 1)
    yield "data.yaml", "the limit", marked("m2", "data.yaml", "#" * (yolo._MOST_YAML + 1))
    yield "YAML's nesting", "is damaged", marked("m3", "data.yaml", b"names: " + NESTED)
    names = "".join(f"kind {number}\n" for number in range(classes.MOST_CLASSES + 1))
    yield "kinds of defect", "the limit", marked("m4", "classes.txt", names)
    yield "defects", "the limits", marked("m5", "labels/a.txt", "0 .5 .5 .02 .02\n" * (packed.MOST_DEFECTS + 1))
    yield "layers of boxes", "the limits", marked("m6", "labels/a.txt", "0 .5 .5 1 1\n" * 51)
    yield "LabelMe's nesting", "is damaged", marked("m7", "images/a.json", b'{"shapes": [], "a":' + NESTED)
    points = "".join(f"{900 + at / 1000},1\n" for at in range(axis.MAX_POINTS + 1))
    yield "wavelengths", "give a spectrum of", spectra(file("long.csv", points))
    yield "table of spectra", "is over", spectra(file("big.csv", "a", axis.MAX_TABLE_BYTES + 1))
    rows = "900,901,902,903,904\n" + "1,2,3,4,5\n" * (axis.MAX_SPECTRA + 1)
    yield "spectra in a table", "holds over", spectra(file("many.csv", rows))
    yield "line of a table", "characters", spectra(file("line.csv", "1" * (lines._MAX_LINE_CHARACTERS + 1)))
    yield "SPC", "is over", spectra(file("big.spc", b"\0\x4b", axis.MAX_FILE_BYTES + 1))
    yield "xlsx", "unpacks to over", spectra(zipped("big.xlsx", "xl/workbook.xml", axis.MAX_FILE_BYTES + 1))
    far = b'<sheetData><row r="1000001"><c r="J1000001"/></row></sheetData>'
    yield "cells of an xlsx", "spans over", spectra(zipped("far.xlsx", "xl/workbook.xml", 0, far))
    yield "JCAMP-DX blocks", "blocks", spectra(file("many.jdx", "##TITLE=a\n##END=\n" * (jcamp._MAX_BLOCKS + 1)))


def station_cases() -> Iterator[Case]:
    publish, source = (f"ipc://{Path.cwd()}/{name}" for name in ("bus", "instrument"))
    station = running("run", "--recipe", SPECTRAL, "--source", source, "--publish", publish)
    with station, zmq.Context() as context:
        context.linger, context.rcvtimeo = 0, CAP_S * 1000
        asker, instrument, verdicts = map(context.socket, (zmq.DEALER, zmq.PUSH, zmq.SUB))
        verdicts.subscribe(b"")
        for each, endpoint in ((asker, f"{publish}.commands"), (instrument, source), (verdicts, publish)):
            each.connect(endpoint)
        while b'"running"' not in verdicts.recv_multipart()[1]:
            pass

        def ask(body: bytes) -> str:
            asker.send(body)
            return str(json.loads(asker.recv())["error"])

        def hung_up_on(body: bytes) -> str:
            with asker.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
                asker.send(body)
                monitor.recv_multipart()
            return f"hung up; the next command's error is {ask(json.dumps({'command': 'ping'}).encode())}"

        def measured(body: bytes) -> str:
            instrument.send(body)
            while (frames := verdicts.recv_multipart())[0] != b"verdict":
                pass
            return str(json.loads(frames[1])["reason"])

        put = {"command": "put", "name": "a", "size": commands.MOST_RECIPE_BYTES + 1, "data": ""}
        yield "recipe by put", "is over", partial(ask, json.dumps(put).encode())
        yield "command's nesting", "cannot be read", partial(ask, b'{"a":' + NESTED)
        yield "command", "error is None", partial(hung_up_on, bytes(answerer.MAX_COMMAND_BYTES + 1))
        yield "instrument's message", "over 1 MB", partial(measured, bytes(MOST_SPECTRUM_BYTES + 1))
        yield "its nesting", "cannot be read", partial(measured, b'{"a":' + NESTED)
        context.destroy()


def display_cases() -> Iterator[Case]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    login.set_password(Path("display"), "sorting line")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())

    def post(path: str, body: bytes, times: int = 1) -> str:
        try:
            request = urllib.request.Request(f"{url}/api/{path}", body, {"Origin": url})
            with opener.open(request, timeout=CAP_S) as answer:
                return answer.read().decode()
        except urllib.error.HTTPError as reply:
            return post(path, body, times - 1) if times > 1 else reply.read().decode()

    with running("display", f"ipc://{Path.cwd()}/bus", "--port", str(port), "--data", "display"):
        for _ in range(10 * CAP_S):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        post("login", b'{"password": "sorting line"}')
        post("teach/create", b'{"product": "a", "kind": "parts"}')
        upload = partial(post, "teach/upload?product=a&name=a.png")
        yield "upload", "too much", partial(upload, bytes(MOST_UPLOAD_BYTES + 1))
        yield "upload's pixels", "million pixels", partial(upload, Path("wide.png").read_bytes())
        yield "request", "too much", partial(post, "teach/create", bytes(state.MOST_JSON_BYTES + 1))
        yield "request's nesting", "cannot be read", partial(post, "teach/create", b'{"a":' + NESTED)
        yield "name", "at most", partial(post, "teach/create", b'{"product": "%s", "kind": "parts"}' % (b"a" * 61))
        yield "login", "too much", partial(post, "login", bytes(4097))
        yield "wrong passwords", "Too many", partial(post, "login", b'{"password": "wrong"}', login._TRIES_OF_ONE + 1)


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    missed = 0
    with TemporaryDirectory(prefix="edge-") as folder:
        os.chdir(folder)
        for cases in (file_cases, station_cases, display_cases):
            for name, wanted, trial in cases():
                began_s, child_s = time.monotonic(), sum(os.times()[2:4])
                said = " ".join(trial().split())
                took_s = sum(os.times()[2:4]) - child_s  # a command's CPU time, with its start
                timing = f"{took_s:5.2f} s CPU " if took_s else f"{time.monotonic() - began_s:5.2f} s wall"
                is_refused = wanted in said and "Traceback" not in said and "MemoryError" not in said
                missed += not is_refused
                print(f"{name:22} {'refused' if is_refused else 'MISSED '} {timing}  {said[-130:]}", flush=True)
    sys.exit(f"{missed} missed" if missed else 0)


if __name__ == "__main__":
    main()
