"""The types of what one file defines: its expressions, annotations, functions and classes."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from typing import Protocol

from gramask.languages.python.library import decorators
from gramask.languages.python.library.blocks import Binding, Block, Import
from gramask.languages.python.library.classes import Class, Instance, instance_of
from gramask.languages.python.library.finder import is_name
from gramask.languages.python.library.lazy import lazy
from gramask.languages.python.library.syntax import (
    FunctionDef,
    has_no_init,
    keywords_of,
    last_name,
    sets_attributes,
    statements,
    strings_in,
)
from gramask.languages.python.library.values import (
    Definition,
    Form,
    Function,
    attribute_of,
    options_of,
    result_of,
    union,
)
from gramask.scope.types import ANY, Type

_TYPING = ("typing", "typing_extensions")
_TRANSPARENT = ("Annotated", "ClassVar", "Final", "InitVar", "NotRequired", "ReadOnly", "Required")
_BUILT_IN_ALIASES = {
    **{name: name.lower() for name in ("Dict", "FrozenSet", "List", "Set", "Tuple")},
    **dict.fromkeys(("LiteralString", "Text"), "str"),
}
# What `typing` really defines as classes and functions. Its other names are forms.
_TYPING_FORMS = frozenset(["Any", "Generic", "NewType", "Protocol", "TypedDict"])
_DISPLAYS = {
    ast.JoinedStr: "str",
    **dict.fromkeys((ast.List, ast.ListComp), "list"),
    **dict.fromkeys((ast.Dict, ast.DictComp), "dict"),
    **dict.fromkeys((ast.Set, ast.SetComp), "set"),
    ast.Tuple: "tuple",
}
_END = 1 << 60  # the line from which an annotation looks, as it may name what comes later


class Imports(Protocol):
    """A file's view of other modules."""

    def imported(self, origin: Import) -> Type: ...
    def starred(self, origin: Import, name: str) -> Type | None: ...
    def built_in(self, name: str) -> Type: ...


class Scope:
    """The body of a module or a class. A stub's `source` is the same body in the real file."""

    def __init__(
        self,
        name: str,
        block: Block,
        imports: Imports,
        is_stub: bool,
        source: Scope | None = None,
        outer: Scope | None = None,
    ) -> None:
        self.name, self.block, self.imports, self.is_stub = name, block, imports, is_stub
        self.source = source
        self.module: Scope = outer.module if outer else self

    @lazy(ANY)
    def find(self, name: str) -> Type | None:
        """What the name stands for once the body has run."""
        bindings = self.block.bindings.get(name, [])
        if bindings and self.name in _TYPING and _is_form(name, bindings):
            alias = _BUILT_IN_ALIASES.get(name)
            denotes = (lambda: instance_of(self.imports.built_in(alias))) if alias else None
            return Form(f"typing.{name}", self, denotes or (lambda: ANY))
        found = [self._bound(name, binding) for binding in bindings]
        for line, origin in self.block.stars:
            if not bindings or line > bindings[0].line:
                starred = self.imports.starred(origin, name)
                # A module whose names are unknown is not taken to provide this one.
                if starred and (found or starred is not UNKNOWN):
                    found.append(ANY if starred is UNKNOWN else starred)
        return union(found) if found else None

    def value(self, node: ast.expr | None, line: int = _END) -> Type:
        """The type of an expression that is evaluated at this line."""
        match node:
            case ast.Name(name):
                return self._look_up(name, line)
            case ast.Attribute(owner, name):
                return attribute_of(self.value(owner, line), name) or ANY
            case ast.Call(callee):
                return result_of(self.value(callee, line))
            case ast.Constant(str() | bytes() | int() | float() as constant):
                return self._literal(type(constant).__name__)
        kind = _DISPLAYS.get(type(node))
        return self._literal(kind) if kind else ANY

    def annotation(self, node: ast.expr | None, receiver: Type = ANY) -> Type:
        """The type of a value that has this annotation. None adds nothing to a union."""
        return union(self._alternatives(node, receiver))

    def _alternatives(self, node: ast.expr | None, receiver: Type) -> list[Type]:
        parts: Iterable[ast.expr]
        match node:
            case ast.Constant(None):
                return []
            case ast.Constant(str(text)):
                try:
                    parts = [ast.parse(text.strip(), mode="eval").body]
                except (SyntaxError, ValueError):
                    return [ANY]
            case ast.BinOp(left, ast.BitOr(), right):
                parts = left, right
            case ast.Subscript(generic, index):
                items = index.elts if isinstance(index, ast.Tuple) else [index]
                form = self.value(generic).name.removeprefix("typing.").removeprefix("dataclasses.")
                if form == "Literal":
                    return [self.value(item) for item in items]
                if form in ("Optional", "Union"):
                    parts = items
                else:
                    parts = items[:1] if form in _TRANSPARENT else [generic]
            case ast.Name() | ast.Attribute():
                named = self.value(node)
                return [receiver if named.name == "typing.Self" else instance_of(named)]
            case _:
                return [ANY]
        return [each for part in parts for each in self._alternatives(part, receiver)]

    def _look_up(self, name: str, line: int) -> Type:
        bindings = self.block.bindings.get(name, [])
        if self is not self.module:
            if line == _END:  # in `def list(self) -> list[int]`, the method is not meant
                is_own = any(isinstance(b.value, ast.ClassDef | ast.expr) for b in bindings)
            else:
                is_own = any(binding.line < line for binding in bindings)
            if not is_own:
                return self.module._look_up(name, self.block.node.lineno if line < _END else line)  # type: ignore[union-attr]
        if bindings and bindings[-1].line >= line and not self.is_stub:
            return ANY  # what it was at that line is not kept
        return self.find(name) or self.imports.built_in(name)

    def _literal(self, kind: str) -> Type:
        of = self.imports.built_in(kind)
        return Instance(of) if isinstance(of, Class) else ANY

    def _bound(self, name: str, binding: Binding) -> Type:
        line, node = binding
        match node:
            case Import():
                return self.imports.imported(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self._function(node)
            case ast.ClassDef():
                is_kept = all(
                    decorators.is_harmless(self._decorator(d)) for d in node.decorator_list
                )
                return self.class_of(node) if is_kept else ANY
            case ast.AnnAssign(annotation=annotation, value=value):
                if last_name(annotation) == "TypeAlias":
                    return self._alias(name, value, line)
                if self is self.module:
                    is_bare = last_name(annotation) == "Final" and not hasattr(annotation, "slice")
                    return self.value(value, line) if is_bare else self.annotation(annotation)
                typed = Definition((), False, None, lambda own: self.annotation(annotation, own))
                return Function(name, (self, line), typed._replace(kind="property"))
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.BinOp(op=ast.BitOr()):
                return self._alias(name, node, line)
            case ast.expr() if self is self.module:
                return self.value(node, line)
        return ANY  # instances and subclasses give a class's variables other values

    def _alias(self, name: str, node: ast.expr | None, line: int) -> Type:
        if isinstance(node, ast.Subscript):
            generic = self.value(node.value, line)
            if isinstance(generic, Class):
                return generic.element()
        if not isinstance(node, ast.Name | ast.Attribute):
            return Form(f"{self.name}.{name}", (self, line), lambda: self.annotation(node))
        found = self.value(node, line)
        is_variable = any(isinstance(each, Instance) for each in options_of(found))
        return ANY if is_variable and self is not self.module else found

    def _decorator(self, node: ast.expr) -> Type:
        return self.value(node.func if isinstance(node, ast.Call) else node, node.lineno)

    def _function(self, node: FunctionDef) -> Type:
        given, keywords, attributes = node.args, keywords_of(node), frozenset[str]()
        is_open, is_cached = given.kwarg is not None, False
        if self.module.name == "typing":  # its stub stands for the source of `collections.abc`
            keywords += tuple(each.arg for each in given.posonlyargs)
        for twin in self.source.block.definitions(node.name, FunctionDef) if self.source else ():
            if twin.args.kwarg:
                # The stub closes the source's `**kwargs` only by spelling them out.
                overloads = self.block.definitions(node.name, FunctionDef)
                is_open |= all(
                    set(keywords_of(each)) <= set(keywords_of(twin)) for each in overloads
                )
            keywords += keywords_of(twin)
            is_cached |= "lru_cache" in map(last_name, twin.decorator_list)
        if (real := self.module.source if self.is_stub else self.module) is not None:
            attributes = frozenset(real.block.stores.get(node.name, ()))
        is_awaited = isinstance(node, ast.AsyncFunctionDef)
        definition = Definition(
            keywords,
            is_open,
            next((each.arg for each in (*given.posonlyargs, *given.args)), None),
            None if is_awaited else lambda receiver: self.annotation(node.returns, receiver),
            attributes=None if is_cached else attributes,
        )
        function: Type = Function(f"{self.name}.{node.name}", (self, node), definition)
        for each in reversed(node.decorator_list):
            decorator = self._decorator(each)
            if isinstance(function, Function) and _only_marks(decorator, each):
                function = function.changed(attributes=None)
            else:
                function = decorators.decorated(decorator, function)
        return function

    @lazy(ANY)
    def class_of(self, node: ast.ClassDef) -> Type:
        return DefinedClass(self, node)


UNKNOWN = Form("unknown")


class DefinedClass(Class):
    def __init__(self, outer: Scope, node: ast.ClassDef) -> None:
        super().__init__(f"{outer.name}.{node.name}", outer, node)
        self._outer, self._node = outer, node

    @property
    def scope(self) -> Scope:
        # Python 3.11's `cached_property` holds a lock, and `lazy` may go on in another thread.
        known: dict[str, Scope] = vars(self)
        if "_scope" not in known:
            outer, block = self._outer, Block(self._node)
            source = next((each.scope for each in self.implementations()), None)
            scope = Scope(self.name, block, outer.imports, outer.is_stub, source, outer)
            known.setdefault("_scope", scope)
        return known["_scope"]

    @lazy((ANY,))
    def bases(self) -> tuple[Type, ...]:
        named = (b.value if isinstance(b, ast.Subscript) else b for b in self._node.bases)
        bases = tuple(self._outer.value(base, self._node.lineno) for base in named)
        is_root = self.name == "builtins.object"
        return bases if is_root else (*bases, self._outer.imports.built_in("object"))

    @lazy(frozenset())
    def own_names(self) -> Collection[str]:
        block = self.scope.block
        names = {*block.bindings, *block.stores.get("cls", ())}
        names.update(self._outer.module.block.stores.get(self._node.name, ()))
        for binding in block.bindings.get("__slots__", ()):
            names.update(filter(is_name, strings_in(binding.value)))
        return self._with_mangled(names)

    def own(self, name: str) -> Type:
        block = self.scope.block
        if name not in block.bindings:
            return ANY
        value = block.bindings[name][-1].value
        if isinstance(value, ast.expr) and name[0] != "_" and self.inherits("enum.Enum"):
            is_member = not isinstance(value, ast.Call | ast.Name) or last_name(value) == "auto"
            return Instance(self) if is_member else ANY
        is_replaced = name in block.stores.get("self", ()) and not isinstance(value, ast.AnnAssign)
        return ANY if is_replaced else self.scope.find(name) or ANY

    @lazy(frozenset())
    def own_attributes(self) -> Collection[str]:
        if self.is_stub():
            return ()
        module, stores = self._outer.module.block, [*self.scope.block.stores.values()]
        for owner, names in module.stores.items():
            # What the module stores in any object may be stored in one of these.
            callees = module.classes_of.get(owner, {""})
            is_other = all(module.definitions(each, ast.ClassDef) for each in callees)
            if self._node.name in callees or not (is_other or owner in ("self", "cls")):
                stores.append(names)
        return self._with_mangled(set().union(*stores))

    def declared(self, name: str) -> Type | None:
        annotation = self.scope.block.declared.get(name)
        return self.scope.annotation(annotation) if annotation else None

    @lazy(ANY)
    def own_metaclass(self) -> Type | None:
        given = [each.value for each in self._node.keywords if each.arg in ("metaclass", None)]
        return self._outer.value(given[0], self._node.lineno) if given else None

    @lazy(None)
    def own_fields(self) -> tuple[str, ...] | None:
        is_dataclass = any(last_name(each) == "dataclass" for each in self._node.decorator_list)
        if not is_dataclass and all(base.name != "typing.NamedTuple" for base in self.bases()):
            return None
        if any(map(has_no_init, self._node.decorator_list)):
            return None
        return tuple(
            each.target.id
            for each in statements(self._node.body, into_definitions=False)
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
            if last_name(each.annotation) not in ("ClassVar", "KW_ONLY")
            if not has_no_init(each.value)
        )

    @lazy(True)
    def is_dynamic(self) -> bool:
        if self.is_stub():
            return False
        if self._node.name in self._outer.module.block.handed_over:
            return True
        hooks = self.scope.block.definitions("__init_subclass__", FunctionDef)
        return any(sets_attributes(each, True) for each in hooks) or any(
            isinstance(node, ast.Call) and last_name(node) in ("locals", "vars", "exec")
            for each in self._node.body
            if not isinstance(each, FunctionDef | ast.ClassDef)
            for node in ast.walk(each)
        )

    @lazy(True)
    def has_dynamic_instances(self) -> bool:
        methods = statements(self._node.body, into_definitions=False)
        return not self.is_stub() and any(
            sets_attributes(each, False)
            for each in methods
            if isinstance(each, FunctionDef)
            if each.name not in ("__setstate__", "__setattr__", "__copy__", "__deepcopy__")
        )

    def is_stub(self) -> bool:
        return self._outer.is_stub

    def is_abstract(self) -> bool:
        marks = (last_name(d) for e in self._node.body for d in getattr(e, "decorator_list", ()))
        is_protocol = any(base.name in ("typing.Protocol", "abc.ABC") for base in self.bases())
        return is_protocol or "abstractmethod" in marks or self._outer.name in _TYPING

    def annotated(self) -> Type:
        # A stub may describe a function by a protocol that it makes up for the purpose.
        is_made_up = "type_check_only" in map(last_name, self._node.decorator_list)
        if is_made_up and set(self.scope.block.bindings) == {"__call__"}:
            call = Instance(self).signature
            return Type(self.name, signature=call, element=ANY, is_open=True, key=(self, "call"))
        return super().annotated()

    def implementations(self) -> list[DefinedClass]:
        source = self._outer.source
        if source is None:
            return []
        nodes = source.block.definitions(self._node.name, ast.ClassDef)
        found = (
            map(source.class_of, nodes)
            if nodes
            else options_of(source.find(self._node.name) or ANY)
        )
        return [each for each in found if isinstance(each, DefinedClass) and each != self]

    def subclasses(self) -> Iterable[Class]:
        module, names = self._outer.module, [self._node.name]
        nodes = [
            n
            for name in module.block.bindings
            for n in module.block.definitions(name, ast.ClassDef)
        ]
        for name in names:
            for node in nodes:
                if node.name not in names and name in map(last_name, node.bases):
                    names.append(node.name)
                    if isinstance(found := module.class_of(node), Class):
                        yield found

    def _with_mangled(self, names: set[str]) -> frozenset[str]:
        private = (name for name in names if name[:2] == "__" != name[-2:])
        return frozenset(names).union(f"_{self._node.name.lstrip('_')}{name}" for name in private)


def _is_form(name: str, bindings: list[Binding]) -> bool:
    value = bindings[-1].value
    is_variable = isinstance(value, ast.expr | ast.AnnAssign) and name[0] != "_"
    return (is_variable and name != "TYPE_CHECKING") or name in _TYPING_FORMS


def _only_marks(decorator: Type, use: ast.expr) -> bool:
    node = decorator.origin[-1] if isinstance(decorator, Function) else None
    is_plain = isinstance(node, ast.FunctionDef) and not node.col_offset
    return is_plain and decorators.returns_its_argument(node, isinstance(use, ast.Call))  # type: ignore[arg-type]
