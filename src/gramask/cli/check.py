"""`gramask check`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gramask._util.text import plain_line_ends
from gramask.cli.console import FAILED, say
from gramask.cli.constraint import Constraint, takes_constraint
from gramask.cli.mismatch import Mismatch, find_mismatch
from gramask.cli.undefined_names import find_undefined_name
from gramask.io.files import name_of, read_text
from gramask.schema.resolve.misspellings import is_misspelling


@takes_constraint
def check(
    constraint: Constraint,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A text to match; - for standard input."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Do not forgive CRLF or a final line break.")
    ] = False,
    for_generation: Annotated[
        bool,
        typer.Option(
            "--for-generation",
            help="Read a schema as generate and the servers do: no undeclared keys, no 1.0 for 1.",
        ),
    ] = False,
) -> None:
    """Check that a constraint can be enforced, and that a file matches it."""
    checked = None if file is None else (file, read_text(file))
    constraint = replace(constraint, for_generation=for_generation, checked=checked)
    if file is None and (template := constraint.unbound_template()):
        print(f"ok: the template takes {', '.join(template.parameters)}")
        return
    grammar = constraint.build()
    if any(map(is_misspelling, grammar.warnings)):
        say("error", "a keyword looks misspelt; correct it, or begin a key of your own with x-")
        raise typer.Exit(FAILED)
    if checked is None:
        print("ok: the constraint can be enforced" + " in part" * bool(grammar.warnings))
        return
    file, content = checked
    mismatches: list[Mismatch] = []
    for text, remark in _variants(content, exact).items():
        mismatch = find_mismatch(grammar, text)
        if mismatch is None:
            print(f"ok: {name_of(file)} matches{remark}")
            return
        mismatches.append(mismatch)
    furthest = max(reversed(mismatches), key=lambda m: len(plain_line_ends(m.text[: m.offset])))
    undefined = None
    if (unchecked := constraint.with_open_names()) is not None:
        undefined = find_undefined_name(grammar, unchecked, furthest, constraint.is_command_line)
    included = constraint.fault_in_included_file(furthest.text, furthest.offset)
    say("error", str(included or f"{name_of(file)}: {undefined or furthest}"))
    is_unexplained = not (included or undefined or constraint.is_command_line)
    if is_unexplained and unchecked is not None and unchecked.accepts(furthest.text):
        say("note", "the syntax is right; a name up to this place is unknown or out of scope")
    unordered = constraint.in_any_order()
    if unordered is not None and not all(find_mismatch(unordered, m.text) for m in mismatches):
        say("note", "only the order of its keys is at fault; --any-order allows that")
    raise typer.Exit(FAILED)


def _variants(text: str, exact: bool) -> dict[str, str]:
    """The text as it is, then without what editors add unasked, each with a remark."""
    variants = {text: ""}
    if not exact:
        plain = plain_line_ends(text)
        variants.setdefault(plain, ", with its line ends read as LF")
        for each in (text, plain):
            variants.setdefault(each.rstrip("\r\n"), ", without its final line break")
    return variants
