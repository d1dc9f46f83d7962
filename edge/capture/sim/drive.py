"""The belt's motion."""

from numpy.random import default_rng

from edge.config import SimConfig


def motion(config: SimConfig, t_s: float) -> tuple[float, float]:
    """The travel in mm and the speed in mm/s at a time.

    Each cycle has one stop, at a moment of its own. All cycles cover the same length, so none needs those before it.
    """
    speed, ramp_s = config.speed_mm_s, config.ramp_s
    if config.stop_every_s is None or t_s < 0:
        return speed * t_s, speed
    cycle, since_s = divmod(t_s, config.stop_every_s + config.stop_for_s + 2 * ramp_s)
    brake_s = config.stop_every_s * default_rng((config.seed, 3, int(cycle))).uniform(0.25, 0.75)
    restart_s = brake_s + ramp_s + config.stop_for_s
    braked, sped_up = (min(max((since_s - start_s) / ramp_s, 0), 1) for start_s in (brake_s, restart_s))
    running_s = cycle * config.stop_every_s + min(since_s, brake_s) + max(since_s - restart_s - ramp_s, 0)
    ramps = cycle + braked - braked**2 / 2 + sped_up**2 / 2
    return speed * (running_s + ramps * ramp_s), speed * (1 - braked + sped_up)
