"""The `@` forms that declare names and refer to them."""

from __future__ import annotations

from collections.abc import Sequence

from gramask.induce.bind.references import Scoping
from gramask.induce.generalize.patterns import Verbatim, choice
from gramask.induce.parse.tree import Role, Token, TokenKind
from gramask.syntax.expression import Expression


def declaration(token: Token, scoping: Scoping) -> Expression:
    form = "declare" if scoping.shadows else "unique"
    if token.sort in scoping.assigning and not token.is_inner:
        form = "assign"
    members = ", members=owner.members" * token.is_typed
    return Verbatim(f"@{form}({token.sort}{members})", declares=True, is_inner=token.is_inner)


def reference(
    found: Sequence[Token], slots: dict[Token, frozenset[str]], holds: bool = False
) -> Expression:
    """One slot for these tokens, which share a role. Notes in `slots` the sorts that it takes."""
    sorts = frozenset(token.sort for token in found)
    slots.update(dict.fromkeys(found, sorts))
    first = found[0]
    if first.role is Role.MEMBER:
        return Verbatim("@ref(of=owner, hold=owner)")
    if first.role is Role.FORWARD:
        return choice(Verbatim(f"@forward({sort})") for sort in sorted(sorts))
    arguments = [] if "" in sorts else [" | ".join(sorted(sorts))]
    if first.role is Role.OPTION or first.is_subcommand:
        arguments.append("of=command")
    if first.role is Role.COMMAND:
        arguments.append("hold=command")
    elif holds:
        arguments.append("hold=owner")
    return Verbatim(f"@ref({', '.join(arguments)})")


def stand_in(sort: str) -> Token:
    """A reference that no example happens to make."""
    return Token(TokenKind.WORD, "", 0, "", 0, Role.REFERENCE, sort)
