"""P4-16 programs in which every type, field, state, action and table exists."""

from __future__ import annotations

from importlib.resources import files

from gramask import scope
from gramask._util.compile_budget import built_once
from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.p4.hooks import P4Hooks
from gramask.languages.p4.includes import Includes, read_includes
from gramask.languages.p4.preprocessor import macros

__all__ = ["Environment", "grammar"]

_SORTS = ("constant", "variable", "parameter", "setting", "instance", "action", "table")
_SHOWN = {sort: sort for sort in (*_SORTS, "type", "function")}
_SHOWN |= {"generic": "type", "void-function": "function"}


class Environment(scope.Environment):
    """The declarations so far."""

    __slots__ = ()

    @property
    def names(self) -> dict[str, str]:  # type: ignore[override]
        """The sort of each name that can be referred to here."""
        found = {each.name: _SHOWN[each.sorts[0]] for each in self.symbols(_SHOWN.keys())}
        return found | {each.name: "macro" for each in macros(self)}


def grammar(
    context: str | Environment | None = None,
    *,
    open_names: bool = False,
    includes: Includes | None = None,
) -> Grammar:
    """A P4-16 program.

    `context` is the P4 text that comes before the output, such as includes and headers, or the
    `matcher.environment` after such a text. `includes` has the files that either may include
    besides core.p4 and v1model.p4: it is a folder, or maps paths to texts. With `open_names`, any
    identifier may stand for a name.
    """
    if not isinstance(context, str | Environment | None):
        raise GrammarError(f"a P4 context must be P4 text, not {type(context).__name__}")
    env = context if isinstance(context, Environment) else _language().seed
    if includes is not None:
        env = env.note("files", frozenset(read_includes(includes).items()) or None)
    if isinstance(context, str):
        env = _HOOKS.read(env, "top", as_text(context, "the context"))
    top = env.outermost()
    for key in ("files", "macros", "fields"):
        top = top.note(key, env.noted(key))
    if top != env:
        raise GrammarError("the P4 context ends inside a declaration; finish that first")
    return _language().grammar(env, policy="open" if open_names else None)


@built_once
def _language() -> scope.Language:
    return scope.language(files(__package__).joinpath("p4.lang").read_text("utf-8"), _HOOKS)


_HOOKS = P4Hooks(_language)
_HOOKS.environment_class = Environment
