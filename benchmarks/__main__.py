"""Runs one benchmark: `python -m benchmarks NAME --help`. Only that one's peers are imported."""

import sys
from importlib import import_module

import typer

# Each benchmark is the function that has its module's name.
MODULES = {
    "latency": "latency",
    "ablation": "ablation",
    "tool-calls": "tool_calls",
    "classes": "code.classes",
    "lent-classes": "code.lent_classes",
    "saved": "code.saved",
    "long-program": "code.long_program",
    "bython": "code.bython",
    "templates": "templates",
    "sql": "scoped.sql",
    "spider": "scoped.spider",
    "budget": "scoped.budget",
    "commands": "scoped.commands",
    "tilelang": "scoped.tilelang",
    "graphql": "scoped.graphql",
    "p4": "scoped.p4",
    "python": "scoped.python",
    "ghosts": "scoped.ghosts",
    "python-ghosts": "scoped.python_ghosts",
    "induction": "induced.induction",
    "servers": "serving.servers",
    "server-latency": "serving.server_latency",
    "overhead": "serving.overhead",
    "serving-loop": "serving.serving_loop",
    "apply": "serving.apply",
    "device-masks": "serving.device_masks",
    "answers": "quality.answers",
    "scaling": "limits.scaling",
    "hostile": "limits.hostile",
    "soak": "limits.soak",
}


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in MODULES:
        print("Measure gramask beside its peers: python -m benchmarks NAME --help\n")
        print("\n".join(f"  {name}" for name in MODULES))
        sys.exit(0 if arguments == ["--help"] else 2)
    name, *options = arguments
    module = MODULES[name]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(getattr(import_module(f"benchmarks.{module}"), module.rpartition(".")[2]))
    app(options, prog_name=f"python -m benchmarks {name}")


if __name__ == "__main__":
    main(sys.argv[1:])
