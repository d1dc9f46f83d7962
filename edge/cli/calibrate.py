"""`edge calibrate`."""

import click


@click.command()
def calibrate() -> None:
    """Measure the camera, the lens and the light, and write a profile."""
    raise click.ClickException("calibration is not built yet")
