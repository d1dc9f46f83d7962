"""`edge conveyor`."""

import gc
import signal
import sys
from functools import partial
from threading import Event

import click

from edge.errors import WrongCallError

_GUIDE = """Nothing is sorted now: gate {gate} gives one short puff at the middle of every part.
Run the belt and the station, send one part at a time, and say how the puff came:
  early  before the part's middle    hit    on it
  late   behind it                   again  you did not see"""


@click.command()
@click.argument("config_path", metavar="CONFIG")
@click.option("--dry-run", is_flag=True, help="Print each pulse, and drive no output.")
@click.option("--test-pulse", "pulsed", metavar="GATE", help="Fire this gate once, and exit.")
@click.option("--pulse-ms", type=click.IntRange(1, 5000), default=100, metavar="N", help="Its length.  [default: 100]")
@click.option("--measure", "measured", metavar="GATE", help="Find this gate's distance and delay, by trial puffs.")
def conveyor(config_path: str, dry_run: bool, pulsed: str | None, pulse_ms: int, measured: str | None) -> None:
    """Eject the parts that the stations did not pass.

    CONFIG is a TOML file with a [conveyor] section. Whatever was not inspected in time is ejected too.
    """
    if dry_run + (pulsed is not None) + (measured is not None) > 1:
        raise WrongCallError("--dry-run, --test-pulse and --measure exclude each other; give one of them")

    from edge.config import load_config
    from edge.nodes.conveyor.commissioning import gate_named, measure_distance_mm, pulse_once
    from edge.nodes.conveyor.node import Node, conveyor_settings

    config = load_config(config_path)
    settings, tell = conveyor_settings(config), partial(click.echo, err=True)
    sys.setswitchinterval(0.0005)  # or the Modbus thread could hold a pulse up for 5 ms
    _on_ending_signals(signal.default_int_handler)  # an exception shuts the valves on its way out
    if pulsed is not None:
        gate = gate_named(settings, pulsed)
        pulse_once(settings, gate, pulse_ms)
        click.echo(f"{gate.name}: GPIO {gate.pin} went {'low' if gate.active_low else 'high'} for {pulse_ms} ms")
    elif measured is not None:
        gate = gate_named(settings, measured)
        click.echo(_GUIDE.format(gate=gate.name))
        distance_mm = measure_distance_mm(settings, gate, config.plant.keys, tell, _ask_about_puff)
        speed_mm_s = settings.speed_mm_s
        delay = f", a delay of {1000 * distance_mm / speed_mm_s - gate.lead_ms:.0f} ms" if speed_mm_s else ""
        click.echo(f"For gate {gate.name}, write distance_mm = {distance_mm:.1f}{delay}")
    else:
        stop = Event()
        _on_ending_signals(lambda *_: stop.set())
        with Node(settings, config.plant.keys, tell, dry_run) as node:
            gc.freeze()  # a full collection of what was imported would outlast a pulse
            counts = node.run(stop)
        tell(f"stopped: {counts}")


def _on_ending_signals(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


def _ask_about_puff(distance_mm: float) -> str:
    return click.prompt(f"Aiming at {distance_mm:.1f} mm", type=click.Choice(["early", "late", "hit", "again"]))
