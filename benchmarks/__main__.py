"""One subcommand for each benchmark module."""

import typer

from benchmarks.ablation import ablation
from benchmarks.code.bython import bython
from benchmarks.code.classes import classes
from benchmarks.code.lent_classes import lent_classes
from benchmarks.code.long_program import long_program
from benchmarks.code.saved import saved
from benchmarks.latency import latency
from benchmarks.tool_calls import tool_calls

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def benchmarks() -> None:
    """Measure gramask beside its peers."""


app.command()(latency)
app.command()(ablation)
app.command()(tool_calls)
app.command()(classes)
app.command()(lent_classes)
app.command()(saved)
app.command()(long_program)
app.command()(bython)

if __name__ == "__main__":
    app()
