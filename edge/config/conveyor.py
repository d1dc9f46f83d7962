"""The section [conveyor]. Distances run downstream from the picture's middle, or from where parts are triggered."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.config.fields import text, within
from edge.messages import Origin

_Pin = Annotated[int, within(0, 27, "a GPIO (BCM) number")]
_Flag = Annotated[bool, Meta(description="true or false")]
_Mm = Annotated[float, within(0, 100_000, "a number")]
_Ms = Annotated[float, within(0, 60_000, "a number")]
_Endpoint = Annotated[str, text('an endpoint such as "tcp://127.0.0.1:5556"')]
_Names = Annotated[tuple[str, ...], Meta(description='a list of names such as ["A", "B"]')]


class GateConfig(Struct, frozen=True, kw_only=True):
    """An ejector. With `grades` it takes the passing parts of those grades, and without, all that did not pass."""

    name: Annotated[str, text('a name such as "reject"')]
    pin: _Pin
    distance_mm: _Mm
    grades: _Names = ()
    lane_mm: Annotated[tuple[float, float], Meta(description="its two sides, such as [-50, 0]")] | None = None
    lead_ms: _Ms = 0.0
    least_pulse_ms: _Ms = 10.0
    margin_mm: _Mm = 5.0
    active_low: _Flag = False

    def __post_init__(self) -> None:
        if self.lane_mm and not self.lane_mm[0] < self.lane_mm[1]:
            raise ValueError(f"lane_mm is {list(self.lane_mm)}; give the lower side first, such as [-50, 0]")


class LinkConfig(Struct, frozen=True, kw_only=True):
    """A station that the conveyor obeys."""

    name: Annotated[str, text("the name under that station's [station]")] = "edge"
    endpoint: _Endpoint = "tcp://127.0.0.1:5556"
    commands: _Endpoint | None = None
    position_mm: _Mm = 0.0
    view_mm: _Mm | None = None
    mirrored: _Flag = False


class EncoderConfig(Struct, frozen=True, kw_only=True):
    pin: _Pin
    mm_per_count: Annotated[float, within(0.001, 1000, "a number")]


class EyeConfig(Struct, frozen=True, kw_only=True):
    pin: _Pin
    active_low: _Flag = False
    debounce_ms: _Ms = 2.0


class PermitConfig(Struct, frozen=True, kw_only=True):
    pin: _Pin
    toggle_ms: Annotated[float, within(1, 1000, "a number")] = 20.0
    stop_ms: _Ms = 200.0  # from the last toggle until the belt stands


class ModbusConfig(Struct, frozen=True, kw_only=True):
    host: Annotated[str, text('an address of this machine, such as "192.168.1.20"')] = "127.0.0.1"
    port: Annotated[int, within(1, 65_535)] = 5020
    recipes: _Names = ()


class ConveyorConfig(Struct, frozen=True, kw_only=True):
    """The node that drives the ejectors."""

    speed_mm_s: Annotated[float, within(0.1, 20_000, "a number")] | None = None
    running_pin: _Pin | None = None
    parts: Annotated[Literal["tracked", "triggered"], Meta(description='"tracked" or "triggered"')] | None = None
    origins: Annotated[
        tuple[Origin, ...], Meta(min_length=1, description='a list of "live", "replay" or "simulated"')
    ] = ("live",)
    grades: _Names = ()  # the best first
    silence_ms: Annotated[float, within(10, 60_000, "a number")] = 1000.0
    verdict_ms: Annotated[float, within(1, 60_000, "a number")] = 1000.0
    part_length_mm: _Mm | None = None
    stations: tuple[LinkConfig, ...] = ()
    gates: tuple[GateConfig, ...] = ()
    encoder: EncoderConfig | None = None
    eye: EyeConfig | None = None
    permit: PermitConfig | None = None
    modbus: ModbusConfig | None = None

    @property
    def triggered(self) -> bool:
        return self.parts == "triggered" if self.parts else bool(self.eye or self.modbus)

    @property
    def links(self) -> tuple[LinkConfig, ...]:
        return self.stations or (LinkConfig(),)

    @property
    def reject_gates(self) -> list[GateConfig]:
        return [gate for gate in self.gates if not gate.grades]

    def __post_init__(self) -> None:
        self._check_names_and_pins()
        self._check_inputs()
        if self.gates:
            self._check_reach()
            self._check_grades()

    def _check_names_and_pins(self) -> None:
        for key, named in (("gates", self.gates), ("stations", self.stations)):
            if name := _repeated(each.name for each in named):
                raise ValueError(f"{key} has two named {name!r}; give each a name of its own")
        pins = [(f"gates[{at}].pin", gate.pin) for at, gate in enumerate(self.gates, 1)]
        sections = {"encoder": self.encoder, "eye": self.eye, "permit": self.permit}
        pins += [(f"{key}.pin", section.pin) for key, section in sections.items() if section]
        pins += [] if self.running_pin is None else [("running_pin", self.running_pin)]
        users: dict[int, str] = {}
        for key, pin in pins:
            if users.setdefault(pin, key) != key:
                raise ValueError(f"{key} is {pin}, and so is {users[pin]}; give each a pin of its own")

    def _check_inputs(self) -> None:
        follows_parts = self.gates or any(link.position_mm for link in self.stations)
        if follows_parts and not (self.speed_mm_s or self.encoder):
            raise ValueError("speed_mm_s is missing; give the belt's speed, or a [conveyor.encoder]")
        if self.encoder and (self.speed_mm_s or self.running_pin is not None):
            key = "speed_mm_s" if self.speed_mm_s else "running_pin"
            raise ValueError(f"{key} has no use beside an encoder; remove one of the two")
        if self.eye and not self.triggered:
            raise ValueError('eye triggers stations, but parts is "tracked"; remove one of the two')
        if self.triggered and not self.eye:
            if not self.modbus:
                raise ValueError('parts is "triggered", but nothing triggers; add [conveyor.eye] or [conveyor.modbus]')
            if self.gates and self.part_length_mm is None:
                cure = 'give the length of a part that the PLC triggers, or parts = "tracked"'
                raise ValueError(f"part_length_mm is missing; {cure}")

    def _check_reach(self) -> None:
        if not self.reject_gates:
            raise ValueError("gates has none for rejects; add a gate without grades")
        last_reject_mm = max(gate.distance_mm for gate in self.reject_gates)
        camera_mm = max(link.position_mm + (0 if self.triggered else link.view_mm or 0) / 2 for link in self.links)
        for at, gate in enumerate(self.gates, 1):
            setting = f"gates[{at}].distance_mm is {gate.distance_mm:g}"
            ahead_ms = gate.lead_ms + (self.permit.stop_ms if self.permit else 0)
            least_mm = camera_mm + gate.margin_mm + (self.speed_mm_s or 0) * ahead_ms / 1000
            if gate.distance_mm <= least_mm:
                needs = "the camera, margin_mm and lead_ms" + (", with permit.stop_ms," if self.permit else "")
                cure = "move the gate downstream, or slow the belt"
                raise ValueError(f"{setting}, but {needs} take {least_mm:g} mm, so no verdict is in time; {cure}")
            if gate.grades and gate.distance_mm <= last_reject_mm:
                cure = f"put it past the reject gate at {last_reject_mm:g} mm"
                raise ValueError(f"{setting}, where it could blow a reject into a good bin; {cure}")

    def _check_grades(self) -> None:
        nearest_first = sorted(self.gates, key=lambda gate: gate.distance_mm)
        gated = list(dict.fromkeys(grade for gate in nearest_first for grade in gate.grades))
        several = len(self.stations) > 1
        if (self.grades or several) and (unknown := [grade for grade in gated if grade not in self.grades]):
            raise ValueError(f"grades lacks {unknown[0]!r}, which a gate takes; list every grade, the best first")
        if several and not self.triggered:
            # Tracking stations share no part ids: each fires its own grade's gate, and the nearer gate gets the part.
            gate_mm = {grade: gate.distance_mm for gate in reversed(nearest_first) for grade in gate.grades}
            best_first_mm = [gate_mm.get(grade, float("inf")) for grade in self.grades]
            if best_first_mm != sorted(best_first_mm, reverse=True):
                raise ValueError("gates would let the better of two stations' grades win; put worse grades upstream")


def _repeated(names: Iterable[str]) -> str | None:
    listed = list(names)
    return next((name for name in listed if listed.count(name) > 1), None)
