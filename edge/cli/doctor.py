"""`edge doctor`."""

import sys

import click

from edge.cli.printing import harmless
from edge.errors import WrongCallError

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@click.argument("config_path", metavar="[CONFIG]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--compile", "compiling", is_flag=True, help="Check nothing; compile the kernels, as the installer does.")
def doctor(config_path: str | None, as_json: bool, compiling: bool) -> None:
    """Check this machine and its station, and say how to cure each fault.

    CONFIG is a TOML file; the default is the service's, /etc/edge/edge.toml. The exit status is 1 on a fault.
    """
    if compiling:
        if as_json or config_path:
            raise WrongCallError("--compile takes no CONFIG and no --json; give it alone")
        from edge.demo import marked_boards
        from edge.doctor.compiling import compile_kernels

        compile_kernels(marked_boards, lambda step: click.echo(f"Compiling: {step}"))
        return

    import msgspec

    from edge.doctor.checkup import examine

    findings = examine(config_path)
    healthy = all(finding.level != "fault" for finding in findings)
    if as_json:
        click.echo(msgspec.json.encode({"healthy": healthy, "findings": findings}))
    else:
        for finding in findings:
            level = click.style(f"{finding.level:<8}", fg=_COLOURS[finding.level])
            click.echo(f"{level} {finding.check:<12} {harmless(finding.text)}")
            if finding.cure:
                click.echo(f"{'':<22}Cure: {harmless(finding.cure)}")
    sys.exit(0 if healthy else 1)
