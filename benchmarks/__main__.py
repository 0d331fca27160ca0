"""One subcommand for each benchmark module."""

import typer

from benchmarks.latency import latency

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def benchmarks() -> None:
    """Measure gramask beside its peers."""


app.command()(latency)

if __name__ == "__main__":
    app()
