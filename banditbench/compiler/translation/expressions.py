"""Python's expressions."""

import ast
import inspect
import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from banditbench.compiler.layout import LONGEST_TUPLE
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.calls import apply, call, constant
from banditbench.compiler.translation.code import Code
from banditbench.compiler.translation.obstacles import NO_DICTS, NO_SETS, NO_TEXT, Obstacle, Reported
from banditbench.compiler.translation.sources import Definition, free_in
from banditbench.compiler.translation.stand_ins import (
    Flattened,
    Generated,
    Starred,
    as_it_is,
    power_that_may_be_a_float,
)
from banditbench.compiler.translation.types import BOOL, UNKNOWN, Bound, Constant, List, Tuple, Value

OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitXor: "xor"},
    **{ast.BitOr: "or", ast.BitAnd: "and", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_REFUSED: dict[type, str] = {
    **dict.fromkeys([ast.Dict, ast.DictComp], NO_DICTS),
    **dict.fromkeys([ast.Set, ast.SetComp], NO_SETS),
    **dict.fromkeys([ast.Yield, ast.YieldFrom], "yield does not compile; return a list"),
    **dict.fromkeys([ast.Global, ast.Nonlocal], "assigning to an outer variable does not compile; keep it in a field"),
    ast.JoinedStr: NO_TEXT,
    ast.Starred: "* does not compile here; use indices, slices or +",
    ast.Match: "match does not compile; use if and elif",
}
_ITEM = "comprehension_item_"


class Expressions:
    """Translates those of one function. The method `_name` is for `ast.Name`, and so on."""

    def __init__(self, code: Code, definition: Definition) -> None:
        self.code, self.definition = code, definition
        self.local_names = definition.local_names | set(definition.captured or ())

    def value(self, node: ast.expr) -> Value:
        """An obstacle is noted, and what follows is still looked at, so that all are found at once."""
        try:
            value: Value = self.visit(node)
            return value
        except Obstacle as obstacle:
            self.note(obstacle, node)
            return Value(UNKNOWN)

    def visit(self, node: ast.AST) -> Any:
        method = getattr(self, f"_{type(node).__name__.lower()}", None)
        if method is None:
            raise Obstacle(_REFUSED.get(type(node), "this syntax does not compile"))
        return method(node)

    def note(self, obstacle: Obstacle, node: ast.expr | ast.stmt) -> None:
        definition = self.definition
        if definition.is_operation:  # it is the caller's to report
            raise obstacle
        if isinstance(obstacle, Reported):
            self.code.obstacles.append("")
        elif definition.is_trusted:
            self.code.obstacles.append(f"a method takes or returns something other than the API says: {obstacle}")
        else:
            function, line = definition.function, definition.text.split("\n")[node.lineno - 1].strip()
            place = f"{Path(function.__code__.co_filename).name}, line {node.lineno}, in {function.__qualname__}"
            self.code.obstacles.append(f"{place}: {obstacle}\n    {line}")

    def stand_at(self, node: ast.expr | ast.stmt) -> None:
        if not self.definition.is_operation:
            self.code.program.place = (
                self.code.key,
                type(node).__name__,
                node.lineno,
                node.col_offset,
                node.end_col_offset,
            )

    def apply(self, node: ast.expr | ast.stmt, function: Any, /, *arguments: Any, **keywords: Any) -> Value:
        self.stand_at(node)
        return apply(self.code, function, *arguments, **keywords)

    def truth(self, node: ast.expr) -> Value:
        """As `if` sees it. The operands of `and` and `or` need not be of one type then."""
        if isinstance(node, ast.BoolOp):
            return self._short_circuit(node.op, [partial(self.truth, each) for each in node.values], node)
        return self._is_true(self.value(node), node)

    def _is_true(self, value: Value, node: ast.expr) -> Value:
        try:
            return self.apply(node, bool, value)
        except Obstacle as obstacle:
            self.note(obstacle, node)
            return Value(BOOL, "False")

    def _short_circuit(self, how: ast.boolop, operands: list[Callable[[], Value]], node: ast.expr) -> Value:
        first, rest = self.code.held(operands[0]()), operands[1:]
        if not rest:
            return first
        go_on = partial(self._short_circuit, how, rest, node)
        if isinstance(how, ast.And):
            return self.code.branch(self._is_true(first, node), go_on, lambda: first)
        return self.code.branch(self._is_true(first, node), lambda: self.code.present(first), go_on)

    def _boolop(self, node: ast.BoolOp) -> Value:
        return self._short_circuit(node.op, [partial(self.value, each) for each in node.values], node)

    def _ifexp(self, node: ast.IfExp) -> Value:
        return self.code.branch(self.truth(node.test), partial(self.value, node.body), partial(self.value, node.orelse))

    def _constant(self, node: ast.Constant) -> Value:
        return Value(Constant(node.value))

    def _name(self, node: ast.Name) -> Value:
        if node.id in self.local_names:
            return self.local(node.id)
        try:
            return self.apply(node, as_it_is, self.definition.outer_value(node.id))
        except KeyError:
            raise Obstacle(f"the name '{node.id}' is not defined") from None

    def local(self, name: str) -> Value:
        value = self.code.read(name)
        if isinstance(value.type, Constant) and isinstance(value.type.value, ast.FunctionDef | ast.Lambda):
            return self.closure(value.type.value, name)
        return self.code.held(value) if self.definition.assigns_in_expressions else value

    def closure(self, node: ast.FunctionDef | ast.Lambda, own_name: str = "") -> Value:
        """An inner function, with what the variables that it reads hold now. It must be used before they change."""
        captured = tuple(sorted(free_in(node) & self.local_names))
        if own_name in captured:
            raise Obstacle(f"{own_name} calls itself, and recursion does not compile; write it as a loop")
        inner = Definition(node, self.definition.function, self.definition.text, captured, is_inner=True)
        inner = self.code.program.definitions.setdefault((self.definition, node), inner)
        values = self.code.pack([self.code.held(self.local(name)) for name in captured])
        return values.as_type(Bound(inner, values.type))

    def _lambda(self, node: ast.Lambda) -> Value:
        return self.closure(node)

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        if self.definition.name == _ITEM:
            raise Obstacle(":= inside a comprehension does not compile; write a loop")
        value = self.value(node.value)
        objects.check_lasting(value.type)
        self.code.assign(node.target.id, value)
        return self.local(node.target.id)

    def _attribute(self, node: ast.Attribute) -> Value:
        owner = node.value
        if isinstance(owner, ast.Call) and isinstance(owner.func, ast.Name) and owner.func.id == "super":
            return self._inherited(owner, node.attr)
        return objects.attribute(self.code, self.value(owner), node.attr, partial(self.apply, node))

    def _inherited(self, node: ast.Call, name: str) -> Value:
        if node.args:
            given, instance = map(self.value, node.args)
        elif self.definition.captured is None:
            given = Value(Constant(self.definition.outer_value("__class__")))
            instance = self.local(next(iter(self.definition.signature.parameters)))
        else:
            raise Obstacle("super() inside an inner function does not compile; name the base class")
        order: tuple[type, ...] = ()
        if len(instance.type.classes) == 1:
            [cls] = [instance.type.value] if isinstance(instance.type, Constant) else instance.type.classes
            order = inspect.getmro(cls if isinstance(cls, type) else type(cls))
        if not isinstance(given.type, Constant) or given.type.value not in order:
            raise Obstacle("this use of super() does not compile; name the base class: Base.method(self, ...)")
        for base in order[order.index(given.type.value) + 1 :]:
            if name in vars(base):
                return objects.of_class(self.code, instance, order[0], vars(base)[name], partial(self.apply, node))
        raise Obstacle(f"no base class has '{name}'")

    def _call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        known = callee.type.value if isinstance(callee.type, Constant) else None
        is_numpys = str(getattr(known, "__module__", "")).startswith("numpy")
        arguments = self._spread(list(map(_as_tuples, node.args)) if is_numpys else node.args)
        keywords = {each.arg or "**": self.value(each.value) for each in node.keywords}
        if "**" in keywords:
            raise Obstacle("** in a call does not compile; name each argument")
        self.stand_at(node)
        return call(self.code, callee, arguments, keywords)

    def _spread(self, nodes: list[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(self.value(node))
            elif isinstance((spread := self.code.present(self.value(node.value))).type, List) and len(nodes) == 1:
                values.append(self.code.pack([spread], Starred))
            elif isinstance(spread.type, Tuple) and issubclass(spread.type.cls, tuple):
                values += self.code.members(spread)
            else:
                raise Reported if spread.type == UNKNOWN else Obstacle(_REFUSED[ast.Starred])
        return values

    def _members(self, nodes: list[ast.expr]) -> list[Value]:
        members = list(map(self.code.held, self._spread(nodes)))
        if any(Starred in each.type.classes for each in members):
            raise Obstacle(_REFUSED[ast.Starred])
        return members

    def _tuple(self, node: ast.Tuple) -> Value:
        return self.code.pack(self._members(node.elts))

    def _list(self, node: ast.List) -> Value:
        members = self._members(node.elts)
        items = self.apply(node, list)
        for each in members:
            self.apply(node, list.append, items, each)
        return items

    def _slice(self, node: ast.Slice) -> Value:
        parts = [constant(self.code, each and self.value(each)) for each in (node.lower, node.upper, node.step)]
        return self.apply(node, slice, *parts)

    def _subscript(self, node: ast.Subscript) -> Value:
        return self.apply(node, operator.getitem, self.value(node.value), self.value(node.slice))

    def _binop(self, node: ast.BinOp) -> Value:
        function = getattr(operator, f"__{OPERATORS[type(node.op)]}__")
        if function is operator.pow and any(isinstance(each, ast.USub) for each in ast.walk(node.right)):
            function = power_that_may_be_a_float
        return self.apply(node, function, self.value(node.left), self.value(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negated(self.truth(node.operand))
        return self.apply(node, getattr(operator, OPERATORS[type(node.op)]), self.value(node.operand))

    def negated(self, truth: Value) -> Value:
        if isinstance(truth.type, Constant):
            return Value(Constant(not truth.type.value))
        return self.code.let(BOOL, f"not {truth}")

    def _compare(self, node: ast.Compare) -> Value:
        operands = [self.value(node.left)]

        def link(position: int) -> Value:
            how, right = node.ops[position], node.comparators[position]
            if isinstance(how, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set):
                right = ast.copy_location(ast.Tuple(right.elts), right)  # no need to build it
            operands[position + 1 :] = [self.value(right)]
            first, second = operands[position:]
            if isinstance(how, ast.Is | ast.IsNot):
                found = self.apply(node, operator.is_, first, second)
            elif isinstance(how, ast.In | ast.NotIn):
                found = self.apply(node, operator.contains, second, first)
            else:
                return self.apply(node, getattr(operator, OPERATORS[type(how)]), first, second)
            return self.negated(found) if isinstance(how, ast.IsNot | ast.NotIn) else found

        return self._short_circuit(ast.And(), [partial(link, each) for each in range(len(node.ops))], node)

    def _listcomp(self, node: ast.ListComp) -> Value:
        return self.apply(node, list, self._generatorexp(node))

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Value:
        """`(f(x) for x in xs if g(x))` becomes xs and two inner functions, which whatever loops over it calls."""
        first, *others = node.generators
        if not hasattr(node, "functions"):
            made = ast.copy_location(ast.GeneratorExp(node.elt, others), node) if others else node.elt
            test = ast.copy_location(ast.BoolOp(ast.And(), first.ifs), node)
            passes = ast.copy_location(ast.IfExp(test, ast.Constant(True), ast.Constant(False)), node)
            functions = [_function_of(first.target, passes) if first.ifs else None, _function_of(first.target, made)]
            setattr(node, "functions", functions)  # noqa: B010 - the same nodes must serve in every pass
        source = self.code.held(self.value(first.iter))
        parts = [constant(self.code, each and self.closure(each)) for each in vars(node)["functions"]]
        return self.code.pack([source, *parts], Flattened if others else Generated)

    def is_part_of_comprehension(self) -> bool:
        return self.definition.name == _ITEM


def _as_tuples(node: ast.expr) -> ast.expr:
    """NumPy reads `[1, x]` as it reads `(1, x)`, which needs no memory and keeps the type of each member."""
    if not isinstance(node, ast.List) or not node.elts or len(node.elts) > LONGEST_TUPLE:
        return node
    return ast.copy_location(ast.Tuple(list(map(_as_tuples, node.elts))), node)


def _function_of(target: ast.expr, result: ast.expr) -> ast.FunctionDef:
    """`def item(item): target = item; return result`"""
    [function] = ast.parse("def f(item): target = item; return result").body
    assert isinstance(function, ast.FunctionDef)
    for each in ast.walk(function):
        ast.copy_location(each, result)
    function.name = function.args.args[0].arg = _ITEM
    unpack = ast.Assign([target], ast.copy_location(ast.Name(_ITEM, ast.Load()), result))
    function.body = [ast.copy_location(unpack, target), ast.copy_location(ast.Return(result), result)]
    return function
