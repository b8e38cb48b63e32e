"""Finds a function's syntax tree, and checks that it is the tree of the code that was loaded."""

import __future__

import ast
import builtins
import inspect
import linecache
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CodeType, FunctionType
from typing import Any

from banditbench.compiler.translation.obstacles import Obstacle
from banditbench.provenance.bytecode import codes_in

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.Lambda, *_COMPREHENSIONS)


@dataclass(frozen=True, eq=False)
class Definition:
    """A function to translate.

    Attributes:
        function: The real function; for an inner one, the outermost that it stands in.
        text: That of its file or its notebook's cell.
        captured: The variables of the enclosing function that it reads, if they come as its first argument.
        is_inner: Whether it is made as compiled code runs.
    """

    node: ast.FunctionDef | ast.Lambda
    function: FunctionType
    text: str = field(repr=False)
    captured: tuple[str, ...] | None = None
    is_inner: bool = False

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, ast.FunctionDef) else "unnamed"

    @property
    def module(self) -> str:
        return str(self.function.__globals__.get("__name__"))

    @property
    def is_operation(self) -> bool:
        return self.module.startswith("banditbench.compiler.")

    @property
    def is_trusted(self) -> bool:
        """The simulation's own code checks what it must, and its random bits rely on 64-bit wrap-around."""
        return self.module.startswith(("banditbench.simulation.", "banditbench.compiler.operations.bits"))

    @cached_property
    def local_names(self) -> frozenset[str]:
        return frozenset(_bound_in(self.node))

    @cached_property
    def assigns_in_expressions(self) -> bool:
        return any(isinstance(each, ast.NamedExpr) for each in ast.walk(self.node))

    @cached_property
    def signature(self) -> inspect.Signature:
        """Each annotation is only the name that it has in the source."""
        given, kind = self.node.args, inspect.Parameter
        kinds: list[tuple[Sequence[ast.arg | None], Any]] = [
            (given.posonlyargs, kind.POSITIONAL_ONLY),
            (given.args, kind.POSITIONAL_OR_KEYWORD),
            ([given.vararg], kind.VAR_POSITIONAL),
            (given.kwonlyargs, kind.KEYWORD_ONLY),
        ]
        defaults = self._defaults()
        return inspect.Signature(
            [
                kind(each.arg, how, default=defaults.get(each.arg, kind.empty), annotation=_name_in(each.annotation))
                for group, how in kinds
                for each in group
                if each
            ]
        )

    def _defaults(self) -> dict[str, Any]:
        given = self.node.args
        if given.kwarg:
            raise Obstacle(f"**{given.kwarg.arg} of {self.name} does not compile; name the parameters")
        if not self.is_inner:
            last, by_keyword = list(self.function.__defaults__ or ()), self.function.__kwdefaults__ or {}
        else:
            try:
                last = list(map(ast.literal_eval, given.defaults))
                pairs = zip(given.kwonlyargs, given.kw_defaults, strict=True)
                by_keyword = {each.arg: ast.literal_eval(default) for each, default in pairs if default}
            except ValueError:
                raise Obstacle("an inner function's defaults must be literals; pass the value instead") from None
        names = [each.arg for each in given.posonlyargs + given.args]
        return dict(zip(reversed(names), reversed(last), strict=False)) | by_keyword

    def outer_value(self, name: str) -> Any:
        """What a name that is not local means. Raises KeyError."""
        function = self.function
        if name in function.__code__.co_freevars and function.__closure__:
            with suppress(ValueError):  # the variable has no value yet
                return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
            raise KeyError(name)
        return function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]


def _name_in(annotation: ast.expr | None) -> str:
    return annotation.id if isinstance(annotation, ast.Name) else ""


def definition_of(function: FunctionType, texts: Mapping[str, str]) -> Definition:
    """`texts` has, by file name, the sources that only the caller's process could read, such as a notebook's cells."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    for text in (texts.get(code.co_filename, ""), "".join(linecache.getlines(code.co_filename))):
        with suppress(SyntaxError):
            if node := _node_of(code, text):
                return Definition(node, function, text)
    raise Obstacle(
        f"the source of {function.__qualname__} is missing or has changed since it was loaded; "
        "define it in a file or a notebook, and load that again"
    )


@cache
def _node_of(code: CodeType, text: str) -> ast.FunctionDef | ast.Lambda | None:
    flags = code.co_flags & __future__.annotations.compiler_flag
    for unit in _units(text, code.co_firstlineno):
        if any(_same(code, each) for each in _compiled(unit, flags)):
            return _located(unit, code)
    return None


def _units(text: str, line: int) -> Iterator[ast.Module]:
    """The whole text; then the one statement, as a notebook compiles it, which gives other bytecode."""
    module = _parsed(text)
    yield module
    yield ast.Module([next((each for each in module.body if (each.end_lineno or 0) >= line), ast.Pass(lineno=1))], [])


@cache
def _parsed(text: str) -> ast.Module:
    module = ast.parse(text)
    _mangle(module, "")
    return module


@cache
def _compiled(unit: ast.Module, flags: int) -> list[CodeType]:
    return list(codes_in(compile(ast.fix_missing_locations(unit), "", "exec", flags, dont_inherit=True)))


def _same(ours: CodeType, theirs: CodeType) -> bool:
    def facts(code: CodeType) -> list[Any]:
        constants = [facts(each) if isinstance(each, CodeType) else _shown(each) for each in code.co_consts]
        return [code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants]

    return ours.co_firstlineno == theirs.co_firstlineno and facts(ours) == facts(theirs)


def _shown(constant: object) -> object:
    return constant if isinstance(constant, frozenset) else repr(constant)


def _located(unit: ast.Module, code: CodeType) -> ast.FunctionDef | ast.Lambda | None:
    if code.co_name != "<lambda>":
        named = (each for each in ast.walk(unit) if isinstance(each, ast.FunctionDef) and each.name == code.co_name)
        first_lines = {min([each.lineno, *(part.lineno for part in each.decorator_list)]): each for each in named}
        return first_lines.get(code.co_firstlineno)
    # Several lambdas may share a line. Ours is the innermost whose body holds all of the code's places.
    places = [(line, start) for line, _, start, end in code.co_positions() if line and start is not None and end]
    found = None
    for each in ast.walk(unit):
        if isinstance(each, ast.Lambda) and each.lineno == code.co_firstlineno:
            first, last = (each.lineno, each.col_offset), (each.end_lineno or 0, each.end_col_offset or 0)
            if places and all(first <= place < last for place in places):
                found = each
    return found


def _mangle(node: ast.AST, owner: str) -> None:
    """Spell out private names as Python does: in the class A, `self.__n` is `self._A__n`."""
    if isinstance(node, ast.ClassDef):
        owner = node.name.lstrip("_")
    for holder, part in ((ast.Attribute, "attr"), (ast.Name, "id"), (ast.arg, "arg")):
        name = getattr(node, part) if isinstance(node, holder) else ""
        if owner and name.startswith("__") and not name.endswith("__"):
            setattr(node, part, f"_{owner}{name}")
    for child in ast.iter_child_nodes(node):
        _mangle(child, owner)


def assigned_in(node: ast.AST) -> Iterator[str]:
    """The names that the statements inside `node` bind in its own scope."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load):
            yield child.id
        elif isinstance(child, ast.FunctionDef):
            yield child.name
        elif isinstance(child, ast.alias):
            yield child.asname or child.name.partition(".")[0]
        elif not isinstance(child, _SCOPES):
            yield from assigned_in(child)


def _bound_in(scope: ast.AST) -> set[str]:
    given = getattr(scope, "args", None)
    parameters = {each.arg for each in ast.iter_child_nodes(given) if isinstance(each, ast.arg)} if given else set()
    return parameters | set(assigned_in(scope))


def free_in(node: ast.AST) -> set[str]:
    """The names that `node` reads and does not bind."""
    if isinstance(node, ast.Name):
        return {node.id}
    names = set[str]().union(*map(free_in, ast.iter_child_nodes(node)))
    if isinstance(node, _COMPREHENSIONS):
        return names - _bound_in(node) | free_in(node.generators[0].iter)
    return names - _bound_in(node) if isinstance(node, _SCOPES) else names
