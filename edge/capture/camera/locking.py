"""Fixing exposure, gain, white balance and focus, and seeing that the camera obeys."""

from collections import deque
from collections.abc import Callable

from edge.capture.camera.device import Device, Shot, Values

_FIRST_FRAME_S = 5.0
_SEARCH_S, _SEARCH_FRAMES = 4.0, 30  # automatic modes may never rest over a moving belt
_OBEY_S, _OBEY_FRAMES = 2.0, 10
_STEADY_FRAMES = 4


def possible(device: Device, wanted: Values) -> dict[str, float]:
    return {name: device.ranges[name].nearest(value) for name, value in wanted.items() if name in device.ranges}


def search(device: Device, now_s: Callable[[], float]) -> Values:
    """What the automatic modes come to."""
    shot = device.shot(_FIRST_FRAME_S)
    recent = deque([shot.values], maxlen=_STEADY_FRAMES)
    until_s = now_s() + max(_SEARCH_S, _SEARCH_FRAMES * device.frame_s)
    while now_s() < until_s:
        shot = device.shot(_FIRST_FRAME_S)
        recent.append(shot.values)
        if shot.settled and len(recent) == _STEADY_FRAMES and not any(_off(device, each, shot) for each in recent):
            break
    return shot.values


def confirm(device: Device, values: Values) -> Shot:
    """The first frame with these values or, where the camera will not take them, one after a fair wait."""
    patience = max(_OBEY_FRAMES, round(_OBEY_S / device.frame_s))
    while True:
        shot = device.shot(_FIRST_FRAME_S)
        patience -= shot.settled
        if shot.settled and not (patience and _off(device, values, shot)):
            return shot


def in_force(device: Device, values: Values, shot: Shot) -> Values:
    return {**values, **{name: shot.values[name] for name in _off(device, values, shot) if name in shot.values}}


def complaints(device: Device, wanted: Values, shot: Shot) -> list[str]:
    """What is not as it was asked for. The words stay the same from frame to frame."""
    found = []
    for name, value in wanted.items():
        if (limits := device.ranges.get(name)) is None:
            found.append(f"the camera has no {name} to set; leave it out of [camera], or calibrate again")
        elif not limits.agree(limits.nearest(value), value):
            found.append(f"{name} is {value:g}, but the camera takes {limits.least:g} to {limits.most:g}; change it")
    for name in _off(device, possible(device, wanted), shot):
        found.append(f"the camera does not keep {name} at {wanted[name]:g}; choose another value")
    if "exposure_us" not in device.ranges:
        found.append("the camera cannot lock its exposure, so brightness may follow the parts; use one that can")
    return found


def _off(device: Device, values: Values, shot: Shot) -> list[str]:
    return [
        name
        for name, value in values.items()
        if name not in shot.values or not device.ranges[name].agree(value, shot.values[name])
    ]
