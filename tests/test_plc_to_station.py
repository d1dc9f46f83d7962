"""A PLC's client, the conveyor and a station as real processes, with keys."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

from pymodbus.client import ModbusTcpClient

from tests.plant import eventually, free_port

TRIGGER, RESULT_ACK, RECIPE, LOAD_RECIPE = 0, 2, 3, 4
READY, TRIGGER_ACK, RESULT_VALID, OUTCOME, PART_ID, RECIPE_STATE = 102, 103, 104, 105, 107, 110


def test_a_plc_triggers_parts_and_changes_the_recipe(recipe_path, parts_folder, edge_command, tmp_path):
    (tmp_path / "belt").mkdir()
    for number, kind in enumerate(["good", "spotted", "good", "good"]):
        shutil.copy(parts_folder / kind / "100.png", tmp_path / "belt" / f"{number}.png")
    shutil.copy(recipe_path, tmp_path / "discs.recipe")
    (tmp_path / "torn.recipe").write_bytes(b"PK")
    assert edge_command("keys", tmp_path / "keys").exit_code == 0
    port = free_port()
    (tmp_path / "line.toml").write_text(f"""
        plant.keys = "keys"
        [station]
        recipe = "discs.recipe"
        source = "belt"
        parts = "triggered"
        publish = "tcp://127.0.0.1:{free_port()}"
        [conveyor]
        origins = ["replay"]
        verdict_ms = 20000
        modbus = {{ port = {port}, recipes = ["torn", "softwood"] }}
    """)
    with ExitStack() as running:
        for command in ("run", "conveyor"):
            process = running.enter_context(
                subprocess.Popen([sys.executable, "-m", "edge", command, tmp_path / "line.toml"])
            )
            running.callback(process.terminate)
        plc = ModbusTcpClient("127.0.0.1", port=port)
        running.callback(plc.close)
        eventually(plc.connect)

        def read(address):
            answer = plc.read_holding_registers(address)
            return None if answer.isError() else answer.registers[0]

        def result_for(part_id):
            eventually(lambda: read(READY))
            plc.write_registers(TRIGGER, [1, part_id, 0])
            eventually(lambda: read(TRIGGER_ACK))
            plc.write_register(TRIGGER, 0)
            eventually(lambda: read(RESULT_VALID))
            result = read(PART_ID), read(OUTCOME)
            plc.write_register(RESULT_ACK, 1)
            eventually(lambda: read(RESULT_VALID) == 0)
            return result

        def state_after_loading(number):
            plc.write_registers(RECIPE, [number, 1])
            eventually(lambda: read(RECIPE_STATE) in (2, 3))
            state = read(RECIPE_STATE)
            plc.write_register(LOAD_RECIPE, 0)
            eventually(lambda: read(RECIPE_STATE) == 0)
            return state

        assert [result_for(41), result_for(7)] == [(41, 1), (7, 2)]
        assert (state_after_loading(1), result_for(8)) == (3, (8, 1))
        assert (state_after_loading(2), result_for(9)) == (2, (9, 3))
