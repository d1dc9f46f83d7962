"""`edge calibrate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.cli.printing import say
from edge.errors import EdgeError, WrongCallError

if TYPE_CHECKING:
    from edge.calibrate.procedure import Job, Result
    from edge.config import Config


class _Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        return number if number == number else self.fail("nan is not a number.", param, ctx)


_PROOF = "-before-after.jpg"
_SPEED, _DEFECT, _LENGTH = _Number(0.1, 20_000), _Number(0.001, 1000), _Number(30, 3000)


@click.command()
@click.argument("paths", metavar="[CONFIG] [PHOTO]...", nargs=-1)
@click.option("-o", "--output", metavar="PROFILE", help="The file to write.  [default: CONFIG's, or camera.profile]")
@click.option("--source", metavar="CAMERA", help="camera, camera:1 or /dev/video0.  [default: CONFIG's, or camera]")
@click.option("--speed-mm-s", type=_SPEED, help="The belt's top speed.  [default: CONFIG's]")
@click.option("--smallest-defect-mm", type=_DEFECT, help="With the speed, it caps the exposure.")
@click.option("--fps", type=float, metavar="N", help="The station's frames a second.  [default: the camera's]")
@click.option("--measured-mm", type=_LENGTH, help="The printed pattern's long side, by your ruler.  [default: 252]")
@click.option("--measured-short-mm", type=_Number(20, 3000), help="Its short side, if the printer stretched it.")
@click.option("--white", is_flag=True, help="Use no target: correct only the light, from a white background.")
@click.option("--target", metavar="PDF", help="Write the target to print, and do nothing else.")
@click.option("--paper", type=click.Choice(["a4", "letter"], case_sensitive=False), default="a4", help="For --target.")
@click.option("--ask/--no-ask", default=None, help="Prompt for each step.  [default: at a terminal]")
def calibrate(
    paths: tuple[str, ...], output: str | None, source: str | None, target: str | None, paper: str, **options: Any
) -> None:
    """Measure the camera, the lens and the light, and write a profile.

    Print the target (--target target.pdf) and lay it flat under the camera, at the height of the parts' top
    face. A running station holds the camera: stop it first with `sudo systemctl stop edge-station`.

    CONFIG is the station's .toml file. With no argument, the service's /etc/edge/edge.toml is used if it is there.
    With PHOTOs, or folders of them, the camera is not used.
    """
    from edge.files import PICTURE_SUFFIXES, printable, write_atomically

    if target is not None:
        from edge.calibrate.target import target_pdf

        if paths or Path(target).suffix.lower() != ".pdf":
            raise WrongCallError("--target writes the target to print; give it a name that ends in .pdf, and no photo")
        write_atomically(target, target_pdf(paper))
        say(f"Wrote {printable(target)}. Print it at 100% on matt paper.")
        return

    from edge.calibrate.procedure import from_camera, from_photos
    from edge.capture.sources import is_camera, open_source
    from edge.config import Config, load_config, service_config
    from edge.learn.destination import require_writable

    configs = [path for path in paths if Path(path).suffix.lower() == ".toml"]
    photos = [photo for path in paths if path not in configs for photo in _photos_at(path)]
    if len(configs) > 1 or (photos and source):
        raise WrongCallError("give one CONFIG at most, and either photos or --source")
    if not paths and (usual := service_config()):
        configs = [usual]
        say(f"Using {usual}.")
    config = load_config(configs[0]) if configs else Config()
    source = source or config.station.source or "camera"
    if not photos and not is_camera(source):
        raise WrongCallError(f"{printable(source)}: is no camera; give --source camera, or photos as arguments")
    output = output or config.calibration.profile or "camera.profile"
    if Path(output).suffix.lower() in PICTURE_SUFFIXES | {".toml", ".recipe", ".pdf"}:
        raise WrongCallError(f"{printable(output)}: is named like another kind of file; give -o camera.profile")
    require_writable(output)

    asks = options.pop("ask")
    asks = sys.stdin.isatty() if asks is None else asks
    job = _job(config, asks, at_camera=not photos, **options)
    if photos:
        result = from_photos(photos, job)
    else:
        result = from_camera(open_source(source, config), job, _ask if asks else None)  # type: ignore[arg-type]
    _hand_over(result, output)
    if config.calibration.profile != output:
        say(f'To use it, put profile = "{printable(Path(output).absolute())}" under [calibration] in the config.')
    say("Then start the station again, and teach with pictures that it takes from now on.")


def _photos_at(path: str) -> list[str]:
    from edge.files import pictures_in, printable

    found = pictures_in(path) if Path(path).is_dir() else [path]
    if not (photos := [photo for photo in found if not photo.endswith(_PROOF)]):
        raise EdgeError(f"{printable(path)}: holds no photos; give photos of the target")
    return photos


def _job(
    config: "Config", asks: bool, *, at_camera: bool, white: bool, fps: float | None, **given: float | None
) -> "Job":
    """From the options, the config, and questions for what neither says."""
    from msgspec.structs import replace

    from edge.calibrate.line import Line
    from edge.calibrate.procedure import Job
    from edge.calibrate.target import COLUMNS, LONG_MM, ROWS, SHORT_MM
    from edge.config import with_options

    config = replace(config, station=with_options(config.station, fps=fps))
    speed, defect = given["speed_mm_s"] or config.conveyor.speed_mm_s, given["smallest_defect_mm"]
    if asks and at_camera:
        speed = speed or click.prompt("The belt's top speed in mm/s (0 if parts lie still)", type=_Number(0, 20_000))
        defect = defect or (speed and click.prompt("The smallest defect to find, in mm", type=_DEFECT))
    line = Line(speed, defect or None, config.belt.direction)
    if white:
        return Job(config, line, None)
    long_mm = given["measured_mm"]
    if long_mm is None and asks:
        long_mm = click.prompt("Printers scale. Measure the pattern's long side, in mm", LONG_MM, type=_LENGTH)
    elif long_mm is None:
        say(f"The pattern is taken to be {LONG_MM} mm long. Printers scale: measure it, and give --measured-mm.")
    long_mm = long_mm or LONG_MM
    short_mm = given["measured_short_mm"] or long_mm * SHORT_MM / LONG_MM
    if abs(short_mm / long_mm * LONG_MM / SHORT_MM - 1) > 0.05:
        raise WrongCallError(f"the pattern cannot be {long_mm:g} x {short_mm:g} mm; measure it from edge to edge")
    return Job(config, line, (long_mm / COLUMNS, short_mm / ROWS))


def _hand_over(result: "Result", output: str) -> None:
    from edge.calibrate.proof import before_and_after
    from edge.files import printable, write_atomically
    from edge.vision.profile import save_profile

    profile, proof = result.findings.profile, Path(output).with_name(Path(output).stem + _PROOF)
    write_atomically(proof, before_and_after(result.findings.shown, profile))
    save_profile(profile, output)
    for check in result.checks:
        say(f"  {check.topic:<16}{check.finding}")
    for check in result.checks:
        if check.warning:
            say(f"Warning: {check.warning}", err=True)
    say(f"Wrote {printable(output)} and {printable(proof)}.")


def _ask(request: str) -> None:
    say(request)
    click.prompt("Stand clear and press Enter (Ctrl+C gives up)", "", show_default=False)
