"""The GPIO header, through gpiozero."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from edge.errors import EdgeError

EXTRA_CURE = "install it with: pip install '.[conveyor]' in edge's checkout"


class Pins(ExitStack):
    """Leaving the context puts every output back to the level it began with."""

    def __init__(self) -> None:
        super().__init__()
        self._outputs: dict[int, Any] = {}
        self._listeners: list[Callable[[float, int], None]] = []  # gpiozero holds them only weakly

    def drive(self, safe_levels: dict[int, bool]) -> None:
        for pin, level in safe_levels.items():
            self._outputs[pin] = self._open("OutputDevice", pin, initial_value=level)
            self.callback(self.set, {pin: level})

    def set(self, levels: dict[int, bool]) -> None:
        for pin, level in levels.items():
            self._outputs[pin].value = level

    def listen(self, pin: int, on_level: Callable[[bool], None], pull_up: bool) -> bool:
        """Call `on_level` at each edge, on another thread. Returns the level now."""
        device = self._open("InputDevice", pin, pull_up=pull_up)
        self._listeners.append(lambda ticks, level: on_level(bool(level)))
        device.pin.edges, device.pin.when_changed = "both", self._listeners[-1]
        return bool(device.pin.state)

    def _open(self, kind: str, pin: int, **settings: bool) -> Any:
        try:
            import gpiozero
        except ImportError as error:
            raise EdgeError(f"GPIO {pin}: needs gpiozero, which cannot be imported ({error}); {EXTRA_CURE}") from error
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", gpiozero.PinFactoryFallback)
                return self.enter_context(getattr(gpiozero, kind)(pin, **settings))
        except gpiozero.BadPinFactory as error:
            cure = "on a Pi, install python3-lgpio and join the group gpio; elsewhere, set GPIOZERO_PIN_FACTORY=mock"
            raise EdgeError(f"GPIO {pin}: this machine's pins cannot be reached; {cure}") from error
        except Exception as error:  # each pin library has errors of its own
            cure = "stop the program that uses it, or choose another pin"
            raise EdgeError(f"GPIO {pin}: cannot be opened ({error}); {cure}") from error
