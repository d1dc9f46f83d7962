from edge.commands import LoadRecipe
from edge.config.conveyor import EncoderConfig, EyeConfig, GateConfig, LinkConfig, ModbusConfig, PermitConfig
from edge.nodes.conveyor.plc import MOST_UNREAD, Control, PlcBlock
from edge.nodes.conveyor.triggered import Result
from tests.nodes.conveyor.rig import REJECT, FakeStation, Rig


def eyed(*blocked_s, **settings):
    """Two stations, which answer triggers with their `script` of outcome, grade and delay."""
    links = (LinkConfig(name="top"), LinkConfig(name="under", position_mm=100))
    rig = Rig(FakeStation("top"), FakeStation("under"), stations=links, eye=EyeConfig(pin=4), **settings)
    for at, at_s in enumerate(blocked_s):
        rig.at(at_s, lambda blocked=at % 2 == 0: rig.conveyor.eye(blocked, rig.now_s))
    rig.script = {}

    def judge(station, trigger):
        outcome, grade, delay_s = rig.script[station.name].pop(0)
        rig.send(rig.now_s + delay_s, lambda: station.verdict(outcome, trigger=trigger.id, grade=grade))

    rig.on_command = judge
    return rig


PASS, NO = ("pass", None, 0.03), ("reject", None, 0.03)


def test_the_worst_wins_and_a_missing_verdict_rejects_its_own_part_only():
    rig = eyed(1, 1.04, 1.2, 1.24, 1.4, 1.44, 1.6, 1.64)
    rig.script = {"top": [PASS] * 4, "under": [PASS, NO, ("pass", None, 0.6), PASS]}
    rig.run(3)
    assert [(at_ms, name) for at_ms, name, _ in rig.commands[:2]] == [(1000, "top"), (1100, "under")]
    assert [result.outcome for result in rig.results] == ["pass", "reject", "error", "pass"]
    assert rig.pulses_ms(after_s=0) == [(0, 505), (1695, 1745), (1895, 1945)]
    assert rig.conveyor.counts.late == 1


def test_the_worse_grade_wins():
    gates = (
        GateConfig(name=name, pin=pin, distance_mm=pin * 100, grades=(name,)) for name, pin in (("A", 7), ("B", 8))
    )
    rig = eyed(1, 1.04, gates=(REJECT, *gates), grades=("A", "B"))
    rig.script = {"top": [("pass", "B", 0.01)], "under": [("pass", "A", 0.01)]}
    assert (rig.run(3).pulses_ms(7), rig.pulses_ms(8), rig.pulses_ms()) == ([], [(1795, 1845)], [])


def test_a_flicker_is_one_part():
    rig = eyed(1, 1.02, 1.021, 1.04)
    rig.script = {"top": [NO], "under": [PASS]}
    assert (rig.run(3).pulses_ms(), len(rig.results)) == ([(1495, 1545)], 1)


def test_one_pass_does_not_speak_for_an_eye_that_stays_blocked():
    rig = eyed(1, 2, part_length_mm=50)
    rig.script = {"top": [PASS], "under": [PASS]}
    assert rig.run(3).pulses_ms() == [(1545, 2505)]


def test_the_permit_ends_before_an_unanswered_part_is_too_near_to_stop():
    rig = eyed(1, 1.04, permit=PermitConfig(pin=27, stop_ms=200))
    rig.script = {"top": [PASS], "under": [("pass", None, 99)]}
    for station in rig.stations.values():
        rig.send(0.5, station.status)
    assert 1.27 < rig.run(3).edges[27][-1][0] < 1.295


def test_parts_at_the_eye_show_a_broken_encoder():
    rig = eyed(*(3 + tenth / 10 for tenth in range(10)), encoder=EncoderConfig(pin=5, mm_per_count=1))
    rig.script = {"top": [PASS] * 5}
    rig.run(4)
    assert (rig.pulses_ms(), "check the encoder" in rig.conveyor.hold) == ([(3800, None)], True)


def plc():
    rig = Rig(gates=(), speed_mm_s=None, modbus=ModbusConfig(), grades=("A", "B"), verdict_ms=300)
    rig.send(0, rig.station.status)
    return rig.run(0.01), PlcBlock(rig.conveyor, ["oak", "pine"])


def test_a_trigger_without_an_answer_gets_an_error_with_its_part_id():
    rig, block = plc()
    block.written(Control(trigger=1, part_id=77), 0.01)
    block.written(Control(trigger=1, part_id=78), 0.01)
    report = block.report(rig.run(0.6).results, 0.6)
    assert (report.result_valid, report.outcome, report.part_id, report.rejected, report.online) == (1, 4, 77, 1, 0)


def test_results_wait_their_turn_until_they_overrun():
    _, block = plc()
    report = block.report([Result(at, at, "pass", "B") for at in range(MOST_UNREAD + 1)], 0)
    assert (report.overrun, report.ready, report.part_id, report.grade, report.result_number) == (1, 0, 0, 2, 1)
    block.written(Control(result_ack=1, clear_overrun=1), 0)
    assert block.report([], 0).result_valid == 0
    block.written(Control(), 0)
    report = block.report([], 0)
    assert (report.overrun, report.ready, report.part_id, report.result_number) == (0, 1, 1, 2)


def test_a_recipe_that_is_unknown_or_refused():
    rig, block = plc()
    block.written(Control(recipe=3, load_recipe=1), 0.01)
    assert (block.report([], 0).recipe_state, rig.run(0.3).commands) == (3, [])
    block.written(Control(), 0.3)
    block.written(Control(recipe=2, load_recipe=1), 0.3)
    command = rig.run(0.6).commands[0][2]
    assert command == LoadRecipe(id=command.id, name="pine")
    assert (block.report([], 0).recipe_state, block.report([], 0).ready) == (1, 0)
    rig.conveyor.answered(rig.station.answer(command, 0.6, error="damaged"), 0.6)
    assert (block.report([], 0).recipe_state, block.report([], 0).recipe) == (3, 0)
