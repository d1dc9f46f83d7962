"""The `edge` command. A file for each subcommand: parse, call, print.

Subcommands import what they need when they run, so that `--help` is instant.
"""

import os
from importlib import import_module
from typing import Any

import click

from edge.errors import EdgeError, WrongCallError

_COMMANDS = (
    "demo",
    "train",
    "inspect",
    "evaluate",
    "tune",
    "compare",
    "similar",
    "features",
    "methods",
    "calibrate",
    "capture",
    "run",
    "watch",
    "load",
    "keys",
    "conveyor",
    "display",
    "bridge",
    "doctor",
    "bench",
)


class _Edge(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"edge.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Our own threads fill the cores; BLAS threads on small matrices only get in their way.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except EdgeError as error:
            failure = click.ClickException(str(error))
            failure.exit_code = 2 if isinstance(error, WrongCallError) else 1  # type: ignore[misc]
            raise failure from error


@click.group(cls=_Edge, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="edge-inspect")
def main() -> None:
    """Teach an inspection station with photos, inspect parts, and publish one verdict for each."""
