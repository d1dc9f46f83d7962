import random

import pytest
from msgspec.structs import replace

from edge.config.conveyor import EncoderConfig, GateConfig, LinkConfig, PermitConfig
from edge.messages import Line
from edge.nodes.conveyor.commissioning import TrialPuffs
from edge.nodes.conveyor.counts import Counts
from edge.nodes.conveyor.gate import MOST_WAITING, Gate
from edge.nodes.conveyor.remote_clock import RemoteClock
from tests.nodes.conveyor.rig import REJECT, FakeStation, Rig

PERMIT = PermitConfig(pin=27, stop_ms=200)
ENCODER = EncoderConfig(pin=5, mm_per_count=1)


def running(*parts, until_s=3, **settings):
    rig = Rig(**settings)
    rig.frames(0.05, until_s)
    for part in parts:
        rig.part(*part)
    return rig


def turn(rig, from_ms, to_ms, count=0):
    for step in range(1, to_ms - from_ms + 1):
        rig.at((from_ms + step) / 1000, lambda count=count + step: rig.conveyor.count(count, rig.now_s))


def test_only_a_pass_gets_through_and_belt_from_before_the_start_does_not():
    rig = running((1, "pass"), (1.2, "reject"), (1.4, "unsure"), (1.6, "error")).run(3)
    assert rig.pulses_ms(after_s=0) == [(0, 555), (1685, 1715), (1885, 1915), (2085, 2115)]
    assert rig.conveyor.counts == Counts(passed=1, rejected=3, pulses=4)


def test_lead_time_polarity_and_least_pulse():
    gate = replace(REJECT, lead_ms=8, active_low=True, least_pulse_ms=50, margin_mm=2)
    rig = running((1, "reject"), gates=(gate,)).run(3)
    assert rig.pulses_ms() == [(1480, 1530)]
    assert rig.edges[17][-1][1] is True


def test_reject_wins_within_reach_and_the_loss_is_counted():
    rig = running((0.978, "pass"), (1, "reject"), (1.022, "pass"), (1.05, "pass")).run(3)
    assert (rig.pulses_ms(), rig.conveyor.counts.good_lost) == ([(1485, 1515)], 2)


def test_lanes_and_grades():
    left, right = replace(REJECT, lane_mm=(-50, 0)), replace(REJECT, name="right", pin=18, lane_mm=(0, 50))
    rig = running(gates=(left, right, GateConfig(name="b", pin=19, distance_mm=800, grades=("B",))))
    rig.part(1, "reject", across_mm=(-30, -20))
    rig.part(1, "pass", across_mm=(20, 30), grade="B")
    rig.part(1.2, "reject", across_mm=(-5, 5), grade="B")
    rig.part(1.4, "reject", across_mm=(60, 70))
    rig.part(1.6, "pass", grade="A")
    rig.run(3)
    assert rig.pulses_ms(17) == [(1485, 1515), (1685, 1715)]
    assert rig.pulses_ms(18) == [(1685, 1715), (1885, 1915)]
    assert (rig.pulses_ms(19, after_s=0), rig.conveyor.counts.good_lost) == ([(1785, 1815)], 0)


def test_a_late_verdict_finds_its_part_ejected_and_fires_at_no_other():
    rig = running(until_s=0.95)
    rig.part(1, "reject", after_s=0.6)
    rig.frames(1.6, 3)
    assert (rig.run(3).pulses_ms(), rig.conveyor.counts.late) == ([(1445, 1620)], 1)


def test_unseen_belt_is_ejected():
    rig = running(until_s=1)
    rig.at(1.05, lambda: setattr(rig.station, "end", None))
    rig.frames(1.1, 3)
    assert (rig.run(3).pulses_ms(), rig.conveyor.counts.gaps) == ([(1495, 1605)], 1)


@pytest.mark.parametrize("received", [False, True], ids=["lost", "without a place"])
def test_a_missing_verdict_spoils_all_that_the_station_could_see(received):
    rig = running(stations=(LinkConfig(view_mm=200),))
    (rig.send if received else rig.at)(1.03, lambda: rig.station.verdict("reject"))
    assert rig.run(3).pulses_ms() == [(1495, 1675)]


def test_a_new_run_with_another_clock_is_trusted_only_once_that_is_read():
    rig = running((2, "reject"))
    rig.at(1.03, lambda: rig.stations["edge"].__dict__.update(run="second", seq=0, end=None, offset_s=7.0))
    assert rig.run(3).pulses_ms() == [(1495, 1555), (2485, 2515)]


@pytest.mark.parametrize("station", [FakeStation(origin="simulated"), FakeStation(name="other")])
def test_other_stations_and_origins_clear_nothing(station):
    rig = Rig()
    rig.frames(0, 2, station)
    rig.part(1, "pass", station)
    assert (rig.run(2).pulses_ms(after_s=0), rig.conveyor.counts.ignored) == ([(0, None)], 1)


def test_every_tracking_station_must_clear_the_belt():
    top, under = FakeStation("top", origin="replay"), FakeStation("under", offset_s=-3)
    links = (LinkConfig(name="top"), LinkConfig(name="under", position_mm=100))
    rig = Rig(top, under, stations=links, origins=("live", "replay"))
    rig.frames(0.05, 3, top)
    rig.frames(0.05, 2, under)
    rig.part(1, "pass", top)
    rig.part(1.1, "reject", under)
    assert rig.run(3).pulses_ms() == [(1485, 1515), (2395, None)]


def test_pulses_wait_while_the_belt_stands():
    rig = running((1, "reject"), encoder=ENCODER, until_s=6)
    turn(rig, 0, 1300)
    turn(rig, 5000, 6000, count=1300)
    assert rig.run(6).pulses_ms() == [(5185, 5215)]


def test_a_running_contact_stands_in_for_an_encoder_and_valves_rest():
    rig = running((1, "reject"), running_pin=6, until_s=6)
    for at_s, runs in ((0, True), (1.49, False), (5, True)):
        rig.at(at_s, lambda runs=runs: rig.conveyor.running(runs, rig.now_s))
    opened, reopened = rig.run(6).pulses_ms()
    assert (opened, reopened) == ((1485, pytest.approx(3515, abs=26)), (5000, 5025))


def test_a_broken_encoder_opens_the_gate_and_stops_the_line():
    rig = running(*((4 + tenth / 10, "pass") for tenth in range(5)), encoder=ENCODER, until_s=5)
    turn(rig, 0, 1000)
    assert rig.run(5).pulses_ms() == [(4400, None)]
    assert "check the encoder" in rig.conveyor.hold


def test_the_permit_ends_in_time_to_stop_the_belt_although_heartbeats_go_on():
    rig = running(until_s=1, permit=PERMIT)
    for tenth in range(30):
        rig.send(tenth / 10, rig.station.status)
    toggles_ms = [round(at_s * 1000) for at_s, _ in rig.run(3).edges[27]]
    assert toggles_ms == list(range(70, 1295, 20))  # unseen belt reaches the gate at 1495
    assert rig.conveyor.hold == "station edge is silent"


@pytest.mark.parametrize("settings", [{}, {"encoder": ENCODER}])
def test_a_part_that_stands_in_the_picture_does_not_keep_the_belt_from_starting(settings):
    rig, held = Rig(permit=PERMIT, **settings), Line(4990.0, 30.0)
    for tenth in range(1, 11):
        rig.send(tenth / 10, lambda: replace(rig.station.stretch(0), start=held, end=held))
    assert (rig.run(1).conveyor.hold, rig.pulses_ms(after_s=0)) == (None, [(0, None)])


def test_a_resting_valve_is_open_before_the_permit_starts_the_belt():
    rig = Rig(permit=PERMIT, encoder=ENCODER)
    rig.frames(3, 4)
    assert rig.run(4).pulses_ms() == [(3020, None)] == [(round(rig.edges[27][0][0] * 1000), None)]


def test_after_a_freeze_all_in_flight_is_ejected():
    rig = running(until_s=1).run(1.02)
    assert rig.conveyor.step(1.4).levels == {17: True}


def test_pulses_follow_a_drifting_clock():
    rig = Rig(FakeStation(drift=1e-3))
    rig.frames(0.05, 41)
    rig.part(40, "reject")
    assert rig.run(41).pulses_ms() == [(40485, 40515)]


def test_the_clock_ignores_slow_trips():
    clock, station, chance = RemoteClock(), FakeStation(drift=2e-4), random.Random(1)
    for fifth in range(300):
        out_s, back_s = 2e-4 + chance.choice([0, 0, 0.02, 0.3]), 2e-4 + chance.expovariate(2000)
        clock.add_trip(fifth / 5, station.clock(fifth / 5 + out_s), fifth / 5 + out_s + back_s)
    assert clock.local_s(station.clock(65)) == pytest.approx(65, abs=3e-4)


def test_a_full_gate_merges_its_spans_and_forgets_none():
    gate = Gate(REJECT, Counts())
    for at in range(MOST_WAITING + 5):
        gate.eject(100.0 * at, 100.0 * at + 20)
    assert len(gate._waiting) == 6
    gate.step(0, 500 + 100 * 7000 + 10, 1000, float("inf"), resting=False)
    assert gate.is_open


def test_trial_puffs_aim_at_the_middle_of_every_part_and_home_in():
    puffs = TrialPuffs(REJECT)
    rig = running((1, "pass"), (1.5, "reject"), (2, "pass"), sorter=puffs)
    rig.at(1.2, lambda: puffs.correct(early=True))
    rig.at(1.7, lambda: puffs.correct(early=False))
    assert rig.run(3).pulses_ms(after_s=0) == [(1500, 1510), (2025, 2035), (2513, 2523)]
    assert puffs.distance_mm == 512.5
