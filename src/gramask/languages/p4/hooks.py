"""What p4.lang cannot say: the members that P4 builds in, constructors, overloads and generics."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.languages.p4.preprocessor import Preprocessor
from gramask.scope import (
    PLAIN,
    Environment,
    Signature,
    Symbol,
    Type,
    TypeVariable,
    current_type,
    with_current_type,
    with_signature,
)

# A scope keeps its type variables in a symbol of this name, which then becomes a hidden member of
# the generic type. No text can spell it, since it is reserved.
_GENERICS = "_"
_OTHERS = ("constant", "instance", "type", "action")


def _methods(sort: str, names: str, *parameters: str) -> list[Symbol]:
    function = Type(signature=Signature(tuple(map(Symbol, parameters))))
    return [Symbol(name, sort, type=function) for name in names.split()]


def _fields(names: str, type_: Type = PLAIN) -> list[Symbol]:
    return [Symbol(name, "field", type=type_) for name in names.split()]


_SIZES = _methods("method", "minSizeInBits minSizeInBytes maxSizeInBits maxSizeInBytes")
_UNION = _SIZES + _methods("method", "isValid")
_RECORDS = {
    "struct": Type(members=_SIZES),
    "header_union": Type(members=_UNION),
    "header": Type(members=_UNION + _methods("void-method", "setValid setInvalid")),
}
_STACK = (
    _SIZES + _fields("size lastIndex") + _methods("void-method", "push_front pop_front", "count")
)
_APPLY = Symbol("apply", "apply", type=Type(signature=Signature((), Type("", _fields("hit miss")))))


def _with_members(env: Environment, members: Iterable[Symbol]) -> Environment:
    own = current_type(env)
    return with_current_type(env, own.replace(members=[*own.members(), *members]))


def _pooled(new: Type, old: Type) -> Type:
    """Overloads share their parameters, their type variables and their result."""
    first, second = old.signature() or Signature(), new.signature() or Signature()
    result = first.result if second.result == PLAIN else second.result
    parameters = tuple(dict.fromkeys(first.parameters + second.parameters))
    return Type(members=old.members() + new.members(), signature=Signature(parameters, result))


class P4Hooks(Preprocessor):
    # Types

    def record(self, env: Environment, keyword: str) -> Environment:
        return with_current_type(env, _RECORDS[keyword])

    def stack(self, env: Environment) -> Environment:
        element = current_type(env)
        return with_current_type(
            env, Type("", _STACK + _fields("next last", element), element=element)
        )

    def has_errors(self, env: Environment) -> bool:
        return bool(env.get("NoError", "error") or env.outermost().symbols("error"))

    def field_names(self, env: Environment) -> frozenset[str]:
        """The type that `{a = 1}` should have is not known, so any record's field will do."""
        names: frozenset[str] = env.noted("fields", frozenset())
        return names

    def note_fields(self, env: Environment) -> Environment:
        return env.note("fields", self.field_names(env).union(current_type(env).names(("field",))))

    # Functions, externs, parsers and controls

    def taken_names(self, env: Environment) -> list[str]:
        others = [] if env.depth else [each.name for each in env.symbols(_OTHERS)]
        return [*self.macro_names(env), *others]

    def overload(self, env: Environment, name: str) -> Environment:
        earlier = env.get(name, "method" if env.depth else "function")
        return env.note("overloaded", earlier and earlier.type)

    def pool(self, env: Environment) -> Environment:
        pooled = _pooled(current_type(env), env.noted("overloaded", PLAIN))
        return with_current_type(env.note("overloaded", None), pooled)

    def extern(self, env: Environment, name: str) -> Environment:
        return env.note("extern", name)

    def own_name(self, env: Environment) -> str:
        return str(env.noted("extern"))

    def constructor(self, env: Environment) -> Environment:
        earlier = env.get("this", "constructor")
        pooled = _pooled(current_type(env), earlier.type if earlier else PLAIN)
        return env.declare("this", "constructor", type=pooled)

    def constructible(self, env: Environment) -> Environment:
        own = current_type(env)
        if constructor := own.member("this"):
            own = own.replace(signature=constructor.type.signature()._replace(result=own))
        return with_current_type(env.note("extern", None), own)

    def has_methods(self, env: Environment) -> bool:
        return bool(current_type(env).names(("method", "void-method")))

    def applicable(self, env: Environment) -> Environment:
        return with_current_type(env, Type("", [Symbol("apply", "apply", type=current_type(env))]))

    def instantiable(self, env: Environment) -> Environment:
        """A parser or a control can also be applied without an instance."""
        return _with_members(env, (current_type(env).signature() or Signature()).result.members())

    # Generics

    def type_variable(self, env: Environment, name: str) -> Environment:
        return with_current_type(env, TypeVariable(name, is_open=False))

    def declare_generic(self, env: Environment, name: str) -> Environment:
        variable = TypeVariable(name, is_open=False)
        earlier = env[_GENERICS].get("variables") if env.is_local(_GENERICS) else ()
        env = env.declare(name, "generic", type=variable)
        return env.declare(_GENERICS, "generics", variables=(*earlier, variable))

    def generic(self, env: Environment) -> Environment:
        return _with_members(env, [env[_GENERICS]]) if env.is_local(_GENERICS) else env

    def is_generic(self, env: Environment) -> bool:
        return current_type(env).member(_GENERICS) is not None

    def begin_arguments(self, env: Environment) -> Environment:
        return env.note("arguments", ((), env.noted("arguments")))

    def add_argument(self, env: Environment) -> Environment:
        given, outer = env.noted("arguments")
        return env.note("arguments", ((*given, current_type(env)), outer))

    def specialise(self, env: Environment) -> Environment:
        (given, outer), own = env.noted("arguments"), current_type(env)
        members = {each.name: each for each in own.members()}
        chosen = dict(zip(members.pop(_GENERICS).get("variables"), given, strict=False))
        special = own.replace(members=members.values()).substitute(chosen)
        return with_current_type(env.note("arguments", outer), special)

    def specialise_call(self, env: Environment) -> Environment:
        env = self.specialise(env)
        return with_signature(env, current_type(env).signature() or Signature())

    def sequence(self, env: Environment) -> Environment:
        """An element of a tuple or a list has the members of all its types."""
        given, outer = env.noted("arguments")
        mixed = Type(members=[member for each in given for member in each.members()])
        element = given[0] if len(set(given)) == 1 else mixed
        return with_current_type(env.note("arguments", outer), Type("", _SIZES, element=element))

    # Tables

    def has_match_kinds(self, env: Environment) -> bool:
        return bool(env.get("exact", "match-kind") or env.outermost().symbols("match-kind"))

    def has_actions(self, env: Environment) -> bool:
        return bool(env.outermost().get("NoAction", "action") or env.symbols("action"))

    def list_action(self, env: Environment, name: str) -> Environment:
        name = name.removeprefix(".")
        env = env.note("listed", env.noted("listed", frozenset()) | {name})
        return env.declare(name, "listed", type=current_type(env))

    def global_listed(self, env: Environment) -> list[str]:
        return [name for name in env.noted("listed", ()) if env.outermost().get(name, "action")]

    def take_listed(self, env: Environment, name: str) -> Environment:
        listed = env.get(name, "listed")
        return with_current_type(env, listed.type if listed else PLAIN)

    def has_listed(self, env: Environment) -> bool:
        return bool(env.noted("listed"))

    def table(self, env: Environment) -> Environment:
        return _with_members(env.note("listed", None), [_APPLY])
