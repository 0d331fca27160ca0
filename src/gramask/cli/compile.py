"""`gramask compile`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import gramask as gm
from gramask.cli.console import progress_bar
from gramask.cli.constraint import Constraint, takes_constraint
from gramask.cli.overwriting import files_of, refuse_overwriting
from gramask.runtime.prefetch import has_classes
from gramask.saved import has_magic, path_of


@takes_constraint
def compile(
    constraint: Constraint,
    model: Annotated[
        str, typer.Option("--model", "-m", help="A hub id, a folder or a tokenizer file.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Such as cpp.gramask.")
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that is no saved grammar.")
    ] = False,
) -> None:
    """Save a constraint with its token classes and warm masks, for one model's vocabulary."""
    if constraint.is_scoped:
        raise gm.UsageError("a scoped language cannot be saved; give it to `generate` as it is")
    target = path_of(output)
    inputs = {**files_of(constraint), "--model": Path(model)}
    if constraint.saved_file is not None and not (constraint.arg or constraint.args):
        # Compiling a saved file again, as for another model, writes the same constraint back.
        del inputs["--grammar" if constraint.grammar else "--template"]
    refuse_overwriting("--output", target, inputs.items(), is_earlier_output=has_magic(target))
    if not force and _holds_something_else(target):
        raise gm.UsageError(f"{output} is not a saved grammar; pass --force to replace it")
    grammar = constraint.unbound_template() or constraint.build()
    with progress_bar() as progress:
        progress("reading the vocabulary", 0, None)
        engine = gm.Engine(gm.Vocabulary.from_pretrained(model))
        engine.save(grammar, target, progress=progress)
    if isinstance(grammar, gm.Template):
        print(f"ok: wrote {output}, a template that takes {', '.join(grammar.parameters)}")
        return
    if not has_classes(grammar.node):
        print(f"ok: wrote {output}, for {engine.vocabulary.size} tokens")
        return
    classes = len(engine.token_classes(grammar))
    print(f"ok: wrote {output}, with {engine.vocabulary.size} tokens in {classes} classes")


def _holds_something_else(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0 and not has_magic(path)
    except OSError:
        return False  # writing reports it
