"""`gramask explain`."""

from __future__ import annotations

from itertools import islice
from textwrap import indent
from typing import Annotated

import typer

from gramask.cli.constraint import Constraint, takes_constraint
from gramask.cli.listing import listing
from gramask.runtime.bytewise import samples as draw


@takes_constraint
def explain(
    constraint: Constraint,
    samples: Annotated[int, typer.Option(min=0, help="How many outputs to draw.")] = 3,
    seed: Annotated[int, typer.Option(help="For other samples.")] = 0,
    max_rules: Annotated[int, typer.Option(min=0, help="How many rules to show.")] = 40,
) -> None:
    """Show a constraint as the engine understood it, with its warnings and sample outputs."""
    grammar = constraint.build(warn=False)
    rules = list(islice(listing(grammar.node), max_rules + 1))
    if len(rules) > max_rules:
        rules[-1] = "... and more; --max-rules shows them"
    _section("Rules", rules)
    _section("Warnings", list(grammar.warnings) or ["none: all of it is enforced"])
    _section("Instructions for a prompt", grammar.instructions().splitlines())
    if samples:
        texts = draw(grammar, samples, seed)
        none = "none: its outputs are very long, or need special tokens"
        _section(
            "Samples, drawn at random with no model", ["- " + _hanging(t) for t in texts] or [none]
        )


def _section(title: str, entries: list[str]) -> None:
    if entries:
        print(f"{title}\n{indent(_visible(chr(10).join(entries)), '  ')}\n")


def _hanging(text: str) -> str:
    return text.replace("\n", "\n  ")


def _visible(text: str) -> str:
    """Control characters would be commands to the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
