"""The `gramask` command. Each subcommand is one module."""

from __future__ import annotations

import sys
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gramask.cli.check import check
from gramask.cli.compile import compile
from gramask.cli.console import FAILED, say
from gramask.cli.explain import explain
from gramask.cli.generate import generate
from gramask.cli.induce import induce
from gramask.errors import GramaskError, without_logins


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer prints its own errors, which repeat arguments. Their class varies by version."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = without_logins(message)
            raise


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)
app.command()(generate)
app.command()(check)
app.command()(explain)
app.command()(compile)
app.command()(induce)


def _show_version(asked: bool) -> None:
    if asked:
        try:
            print("gramask", version("gramask"))
        except PackageNotFoundError:
            print("gramask, run from a source tree")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Make a language model write what a schema, a regex or a grammar allows."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="gramask")
    except GramaskError as error:
        say("error", str(error))
        sys.exit(FAILED)
