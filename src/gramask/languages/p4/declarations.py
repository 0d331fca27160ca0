"""How declarations change the environment.

A declaration first pushes a head. A guard then asks whether its name is new, which is no dead end
because a name can always grow. The head enters the scope when the declaration ends, so nothing can
refer to itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from gramask.languages.p4 import library
from gramask.languages.p4.entities import (
    BUILT_IN_MEMBERS,
    PLAIN,
    TABLE,
    Binding,
    P4Environment,
    Scope,
    Type,
    enum,
    function,
    variable,
    visible,
)
from gramask.languages.p4.type_text import outline, read_type

_LOOP = Binding("for", "loop")
_NAMESPACES = ("error", "match_kind")
EMPTY = P4Environment((frozenset(Binding(name, "namespace", enum(())) for name in _NAMESPACES),))


def _push(env: P4Environment, head: Binding) -> P4Environment:
    return env._replace(heads=(*env.heads, head))


def named(sort: str, type_: Type, env: P4Environment, text: str) -> P4Environment:
    return _push(env, Binding(text, sort, type_))


def typed(sort: str, env: P4Environment, text: str) -> P4Environment:
    tokens = outline(text)
    return _push(env, Binding(tokens[-1], sort, read_type(tokens, env.scopes)))


def record(env: P4Environment, text: str) -> P4Environment:
    kind, name = outline(text)
    return _push(env, Binding(name, "type", Type(kind, BUILT_IN_MEMBERS[kind])))


def type_variable(env: P4Environment, name: str) -> P4Environment:
    *heads, owner = env.heads
    generic = owner.type._replace(generics=(*owner.type.generics, name))
    head = Binding(name, "type", variable(name))
    return env._replace(heads=(*heads, owner._replace(type=generic), head))


def _function(env: P4Environment, name: str, result: Type | None) -> P4Environment:
    sort = "field" if env.heads else "function"  # a method is a field of its extern
    return _push(env, Binding(name, sort, function((), result)))


def plain_function(env: P4Environment, text: str) -> P4Environment:
    tokens = outline(text)
    result = None if tokens[0] == "void" else read_type(tokens, env.scopes)
    return _function(env, tokens[-1], result)


def generic_function(env: P4Environment, text: str) -> P4Environment:
    """In `T get<T>()` the result is used before it is declared; the `>` waits for that."""
    result, name = outline(text)
    return _function(env, name, variable(result))


def _result_name(env: P4Environment) -> str:
    result = env.heads[-1].type.inner
    assert result is not None
    return result.generics[0]


def may_lead(env: P4Environment) -> bool:
    return not _is_macro(env, _result_name(env))


def missing_result(env: P4Environment) -> str | None:
    name = _result_name(env)
    return None if name in env.heads[-1].type.generics else name


def _is_macro(env: P4Environment, name: str) -> bool:
    known = visible(env.scopes).get(name)
    return known is not None and known.sort == "macro"


def is_new(env: P4Environment) -> bool:
    head = env.heads[-1]
    if _is_macro(env, head.name):
        return False
    earlier = next((each for each in env.scopes[-1] if each.name == head.name), None)
    return earlier is None or (_is_overloadable(earlier) and _is_overloadable(head))


def _is_overloadable(binding: Binding) -> bool:
    return binding.type.kind == "function" and binding.sort != "action"


def _add(env: P4Environment, bindings: Iterable[Binding]) -> P4Environment:
    """Overloads pool their parameters, and namespaces their members."""
    scope = {each.name: each for each in env.scopes[-1]}
    for binding in bindings:
        new, old = binding.type, scope.get(binding.name, binding).type
        pooled = new._replace(
            members=new.members | old.members,
            keywords=new.keywords | old.keywords,
            inner=new.inner or old.inner,
            generics=new.generics or old.generics,
        )
        scope[binding.name] = binding._replace(type=pooled)
    return env._replace(scopes=(*env.scopes[:-1], frozenset(scope.values())))


def declare(env: P4Environment) -> P4Environment:
    return _add(env._replace(heads=env.heads[:-1]), env.heads[-1:])


def enter(env: P4Environment) -> P4Environment:
    return env._replace(scopes=(*env.scopes, frozenset()))


def leave(env: P4Environment) -> P4Environment:
    return env._replace(scopes=env.scopes[:-1])


def enter_loop(env: P4Environment) -> P4Environment:
    return _push(enter(env), _LOOP)


def in_loop(env: P4Environment) -> bool:
    return _LOOP in env.heads


def leave_loop(env: P4Environment) -> P4Environment:
    return leave(env)._replace(heads=env.heads[:-1])


def define(env: P4Environment) -> P4Environment:
    """Leaves a scope, and declares the head with what that scope held."""
    head, scope = env.heads[-1], env.scopes[-1]
    own = head.type
    members = {(each.name, each.type) for each in scope if each.sort == "field"}
    keywords = {each.name for each in scope if each.sort in ("parameter", "listed")}
    if own.kind == "block":
        members = {("apply", function(keywords))}
        keywords = {each.name for each in scope if each.sort == "setting"}
    for each in scope:
        if each.sort == "constructor":
            own, keywords = own._replace(kind="object"), set(each.type.keywords)
    own = own._replace(members=own.members | members, keywords=frozenset(keywords))
    return _add(leave(env)._replace(heads=env.heads[:-1]), [head._replace(type=own)])


def reopen(name: str, env: P4Environment) -> P4Environment:
    """`error { ... }` and `match_kind { ... }` add to what is there."""
    head = visible(env.scopes)[name]
    labels = frozenset(Binding(label, "field") for label, _ in head.type.members)
    return _push(env._replace(scopes=(*env.scopes, labels)), head)


def list_action(env: P4Environment, text: str) -> P4Environment:
    tokens = outline(text)
    scopes, name = (env.scopes[:1], tokens[1]) if tokens[0] == "." else (env.scopes, tokens[0])
    return _add(env, [visible(scopes)[name]._replace(sort="listed")])


def use_state(env: P4Environment, name: str) -> P4Environment:
    if name in env.states or name in ("accept", "reject"):
        return env
    return env._replace(awaited=env.awaited | {name})


def is_new_state(env: P4Environment) -> bool:
    name = env.heads[-1].name
    return name not in env.states and name not in ("accept", "reject")


def enter_state(env: P4Environment) -> P4Environment:
    name = {env.heads[-1].name}
    return P4Environment(enter(env).scopes, env.heads[:-1], env.states | name, env.awaited - name)


def leave_parser(env: P4Environment) -> P4Environment:
    return P4Environment(env.scopes[:-1], env.heads)


def define_macro(env: P4Environment, text: str) -> P4Environment:
    """A macro's text is kept only where it decides what v1model.p4 declares."""
    is_recent = re.fullmatch(r"\s+(\d+)", text) and int(text) >= library.TYPED_INDEX_VERSION
    if env.heads[-1].name == "V1MODEL_VERSION" and is_recent:
        head = env.heads[-1]._replace(type=Type("recent"))
        return declare(env._replace(heads=(head,)))
    return declare(env)


def _included(file: str, env: P4Environment) -> Scope:
    if file == "core.p4":
        return frozenset(library.CORE)
    version = visible(env.scopes).get("V1MODEL_VERSION")
    is_recent = version is not None and version.type.kind == "recent"
    names = library.v1model(library.TYPED_INDEX_VERSION if is_recent else 0)
    return frozenset(each for each in names if not (version and each.name == version.name))


def can_include(file: str, env: P4Environment) -> bool:
    """Unless the program has given one of the file's names another meaning."""
    known = visible(env.scopes)
    wanted = _included(file, env).union(library.CORE)
    return all(each.sort == "namespace" or known.get(each.name, each) == each for each in wanted)


def include(file: str, env: P4Environment) -> P4Environment:
    return _add(_add(env, library.CORE), _included(file, env))


# The rules of p4.gbnf that are updates.
UPDATES: dict[str, Callable[[P4Environment, str], P4Environment]] = {
    "macro-head": partial(named, "macro", PLAIN),
    "macro-body": define_macro,
    "constant-head": partial(typed, "constant"),
    "variable-head": partial(typed, "variable"),
    "parameter-head": partial(typed, "parameter"),
    "setting-head": partial(typed, "setting"),
    "instance-head": partial(typed, "instance"),
    "alias-head": partial(typed, "type"),
    "field-head": partial(typed, "field"),
    "record-head": record,
    "enum-head": partial(named, "type", enum(())),
    "label-head": partial(named, "field", PLAIN),
    "action-head": partial(named, "action", function()),
    "function-head": plain_function,
    "generic-head": generic_function,
    "extern-head": partial(named, "type", Type("interface")),
    "constructor-head": partial(named, "constructor", function()),
    "package-head": partial(named, "type", Type("object")),
    "block-head": partial(named, "type", Type("block")),
    "type-variable-head": type_variable,
    "set-head": partial(named, "instance", PLAIN),
    "state-head": partial(named, "state", PLAIN),
    "state-use": use_state,
    "table-head": partial(named, "table", TABLE),
    "listed-action": list_action,
}
