"""Classes and their instances: inheritance, methods, constructors and metaclasses."""

from __future__ import annotations

import abc
import builtins
from collections.abc import Collection, Iterable, Mapping

from gramask.languages.python.library.lazy import lazy
from gramask.languages.python.library.values import (
    ANY_CALL,
    Form,
    Function,
    Value,
    attribute_of,
    options_of,
    result_of,
    signature,
    union,
)
from gramask.scope.types import ANY, Signature, Type

# What the interpreter, `typing` and `dataclasses` put into classes, and no text shows.
_IMPLICIT = """__dict__ __module__ __weakref__ __slots__ __annotations__ __orig_bases__
    __parameters__ __match_args__ __dataclass_fields__ __dataclass_params__ __abstractmethods__
    __firstlineno__ __static_attributes__ __type_params__ __replace__ __orig_class__ _abc_impl"""
_OF_INSTANCES = frozenset([*dir(object), *_IMPLICIT.split()])
_OF_CLASSES = _OF_INSTANCES | frozenset(dir(type))
_OF_ABSTRACT_CLASSES = frozenset(dir(abc.ABCMeta)) | {"__class_getitem__"}
# Neither a stub nor a source shows these members.
_BEYOND_TYPESHED: dict[str, Iterable[str]] = {
    **{f"builtins.{n}": vars(c) for n, c in vars(builtins).items() if isinstance(c, type)},
    "enum.Enum": ("_member_map_", "_member_names_", "_member_type_", "_value2member_map_"),
    "re.Pattern": ("scanner",),
}
_OBJECT, _TYPE, _NAMED_TUPLE = "builtins.object", "builtins.type", "typing.NamedTuple"
_MARKERS = ("typing.Generic", "typing.Protocol")
# An annotation with one of these says next to nothing about the members.
_ROOTS = (_OBJECT, "builtins.BaseException", "builtins.Exception")


class Class(Value):
    """The class object. A subclass says what the class's own statement holds."""

    def bases(self) -> tuple[Type, ...]:
        raise NotImplementedError

    def own_names(self) -> Collection[str]:
        raise NotImplementedError

    def own(self, name: str) -> Type:
        """What one of `own_names` stands for, before it is bound to an instance."""
        raise NotImplementedError

    def own_attributes(self) -> Collection[str]:
        """The names that only instances have."""
        return ()

    def declared(self, name: str) -> Type | None:
        """The type of one of those, if a method annotates it."""
        return None

    def own_metaclass(self) -> Type | None:
        return None

    def own_fields(self) -> tuple[str, ...] | None:
        """The keywords that it adds to a generated constructor, if it has one."""
        return None

    def is_dynamic(self) -> bool:
        """Whether the class may have members that its text does not show."""
        return False

    def has_dynamic_instances(self) -> bool:
        return False

    def is_stub(self) -> bool:
        return False

    def is_abstract(self) -> bool:
        return False

    def implementations(self) -> Iterable[Class]:
        """The classes in the source that this one is the stub of."""
        return ()

    def subclasses(self) -> Iterable[Class]:
        """Those in its own module."""
        return ()

    @lazy(None)
    def mro(self) -> tuple[Class, ...] | None:
        """The order in which members are looked up, or None if a base is unknown."""
        found = [self]
        if not self.is_stub() and any(len(options_of(each)) > 1 for each in self.bases()):
            return None
        for base in (option for each in self.bases() for option in options_of(each)):
            if not (isinstance(base, Form) and base.name in _MARKERS):
                if not isinstance(base, Class) or (inherited := base.mro()) is None:
                    return None
                found += inherited
        return tuple(reversed(dict.fromkeys(reversed(found))))

    def lineage(self) -> tuple[Class, ...]:
        return self.mro() or (self,)

    def inherits(self, name: str) -> bool:
        return any(each.name == name for each in self.lineage())

    def owner(self, name: str) -> Class | None:
        return next((each for each in self.lineage() if name in each.own_names()), None)

    @lazy(())
    def relatives(self) -> tuple[Class, ...]:
        """All whose names it has: a stub leaves out the private members of the source."""
        found = list(self.lineage())
        for each in found:
            more = (other for twin in each.implementations() for other in twin.lineage())
            found += [other for other in dict.fromkeys(more) if other not in found]
        return tuple(found)

    @lazy(ANY)
    def metaclass(self) -> Type | None:
        return next(filter(None, (each.own_metaclass() for each in self.lineage())), None)

    @lazy(True)
    def is_changed(self) -> bool:
        """Whether a base, a metaclass or other code may have made the class something else."""
        if self.mro() is None or any(each.is_dynamic() for each in self.lineage()):
            return True
        meta = self.metaclass()
        if not isinstance(meta, Class):
            return meta is not None
        makers = (meta.owner(name) for name in ("__new__", "__init__", "__prepare__"))
        return meta.is_changed() or any(each and not each.is_stub() for each in makers)

    @lazy(frozenset())
    def shared_names(self) -> frozenset[str]:
        """Those that the class and its instances both have."""
        return _OF_INSTANCES.union(
            *(each.own_names() for each in self.relatives()),
            *(_BEYOND_TYPESHED.get(each.name, ()) for each in self.lineage()),
        )

    @lazy(frozenset())
    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        names = _OF_CLASSES | self.shared_names()
        if any(isinstance(base, Form) for each in self.lineage() for base in each.bases()):
            names |= _OF_ABSTRACT_CLASSES
        meta = self.metaclass()
        return names.union(Instance(meta).names()) if isinstance(meta, Class) else names

    def attribute(self, name: str) -> Type | None:
        if owner := self.owner(name):
            return self.bind(owner.own(name), None)
        return ANY if name in self.names() else None

    def bind(self, member: Type, instance: Instance | None) -> Type:
        """What looking it up on an instance, or else on the class, gives."""
        options = options_of(member)
        if len(options) > 1:
            return union(self.bind(each, instance) for each in options)
        if not isinstance(member, Function):
            return ANY if _is_descriptor(member) else member
        kind = member.definition.kind
        if kind == "property":
            result = result_of(member.bound(instance)) if instance else ANY
            return ANY if any(map(_is_descriptor, options_of(result))) else result
        if kind == "classmethod" or (instance and kind == "method"):
            return member.bound(instance or Instance(self))
        return member

    @lazy(True)
    def is_open(self) -> bool:
        meta = self.metaclass()
        return self.is_changed() or (isinstance(meta, Class) and _has_getattr(meta))

    @lazy(ANY_CALL)
    def signature(self) -> Signature:
        instance, meta = Instance(self), self.metaclass()
        if self.is_changed() or self.name in (_NAMED_TUPLE, "builtins.super"):
            return ANY_CALL
        caller = meta.owner("__call__") if isinstance(meta, Class) else None
        if caller and caller.name != _TYPE:
            # An enum without members makes a class.
            has_members = self.inherits("enum.Enum") and not self.name.startswith("enum.")
            return Signature((), instance if has_members else ANY, True)
        result: Type = instance
        if (maker := self.owner("__new__")) and maker.name != _OBJECT:
            result = union([instance, result_of(_bound(maker.own("__new__"), instance))])
        for at, each in enumerate(self.lineage()):
            if "__init__" not in each.own_names() and "__new__" not in each.own_names():
                # A stub may leave out a constructor.
                each = next(
                    (c for c in each.implementations() if "__init__" in c.own_names()), each
                )
            methods = [name for name in ("__init__", "__new__") if name in each.own_names()]
            if each.own_fields() is not None and "__init__" not in methods:
                fields = (n for c in self.lineage()[at:] for n in c.own_fields() or ())
                return signature(fields, result, False)
            if methods:
                calls = [_bound(each.own(n), instance).signature() or ANY_CALL for n in methods]
                keywords = (parameter.name for call in calls for parameter in call.parameters)
                return signature(keywords, result, calls[0].is_open)
        return Signature((), result)

    def element(self) -> Type:
        """`list[int]` is as good as `list`."""
        meta = self.metaclass()
        is_indexed = meta and (meta.is_open() or "__getitem__" in meta.names())
        return ANY if is_indexed or self.inherits(_TYPE) else self

    @lazy(ANY)
    def annotated(self) -> Type:
        """The type of a value that is declared to be of this class, and may be of a subclass."""
        if self.name in _ROOTS or self.is_abstract():
            return ANY
        return union(map(Instance, [self, *self.subclasses()]))


class Instance(Value):
    def __init__(self, of: Class) -> None:
        super().__init__(of.name, of)
        self.of = of

    @lazy(frozenset())
    def names(self, sorts: tuple[str, ...] = ()) -> Collection[str]:
        relatives = self.of.relatives()
        return self.of.shared_names().union(*(each.own_attributes() for each in relatives))

    def attribute(self, name: str) -> Type | None:
        if owner := self.of.owner(name):
            return self.of.bind(owner.own(name), self)
        # A subclass that sets it again may give it a narrower type.
        setter = next((c for c in self.of.lineage() if name in c.own_attributes()), None)
        return (setter and setter.declared(name)) or (ANY if name in self.names() else None)

    @lazy(True)
    def is_open(self) -> bool:
        of = self.of
        return (
            of.is_changed()
            or of.inherits(_TYPE)
            or _has_getattr(of)
            or any(each.has_dynamic_instances() for each in of.lineage())
        )

    @lazy(ANY_CALL)
    def signature(self) -> Signature | None:
        if self.of.inherits(_TYPE) or not (call := self.attribute("__call__")):
            return ANY_CALL if self.is_open() else None
        return call.signature() or ANY_CALL


class Derived(Class):
    """A class that the output itself defines."""

    def __init__(
        self, name: str, bases: tuple[Type, ...], members: Mapping[str, Type], is_dynamic: bool
    ) -> None:
        super().__init__(name, bases, frozenset(members.items()), is_dynamic)
        self._bases, self._own, self._is_dynamic = bases, dict(members), is_dynamic

    def bases(self) -> tuple[Type, ...]:
        return self._bases

    def own_names(self) -> Collection[str]:
        return self._own

    def own(self, name: str) -> Type:
        return self._own[name]

    def own_fields(self) -> tuple[str, ...] | None:
        return tuple(self._own) if any(b.name == _NAMED_TUPLE for b in self._bases) else None

    def is_dynamic(self) -> bool:
        return self._is_dynamic


def instance_of(annotation: Type) -> Type:
    """The type of a value, from that of its annotation."""
    return union(
        each.annotated()
        if isinstance(each, Class)
        else each.denotes()
        if isinstance(each, Form)
        else ANY
        for each in options_of(annotation)
    )


def _bound(method: Type, receiver: Type) -> Type:
    options = options_of(method)
    return union(each.bound(receiver) if isinstance(each, Function) else each for each in options)


def _has_getattr(of: Class) -> bool:
    """typeshed gives `__getattribute__` to some built-in classes that only have the usual one."""
    special = of.owner("__getattribute__")
    return bool(of.owner("__getattr__") or (special and not special.name.startswith("builtins.")))


def _is_descriptor(value: Type) -> bool:
    return isinstance(value, Instance) and bool(
        value.of.is_changed() or attribute_of(value, "__get__")
    )
