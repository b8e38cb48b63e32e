"""Python's statements, and so whole functions."""

import ast
import importlib
import operator
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from banditbench.compiler.reach import is_translated
from banditbench.compiler.translation import objects
from banditbench.compiler.translation.code import Code, Variable
from banditbench.compiler.translation.expressions import OPERATORS, Expressions
from banditbench.compiler.translation.iteration import for_each, is_generated
from banditbench.compiler.translation.obstacles import Obstacle, Reported, Unreachable
from banditbench.compiler.translation.program import Program, Translated
from banditbench.compiler.translation.sources import Definition, assigned_in, free_in
from banditbench.compiler.translation.stand_ins import Flattened
from banditbench.compiler.translation.types import (
    NEVER,
    NO_VALUE,
    UNKNOWN,
    Array,
    Bound,
    Constant,
    Tuple,
    Type,
    Value,
    contains,
)


def translate_function(program: Program, definition: Definition, types: tuple[Type, ...]) -> Translated:
    names = ["captured"] * (definition.captured is not None) + list(definition.signature.parameters)
    flagged: set[str] = set()
    while True:
        code = Code(program, (definition, types), definition.is_trusted, definition.is_operation, flagged)
        parameters = [code.parameter(type, name) for name, type in zip(names, types, strict=True)]
        result = _Statements(code, definition).function(parameters)
        if code.flagged == flagged:
            break
        flagged = code.flagged
    function = code.finished(definition.name, result)
    return Translated(function, result, tuple(dict.fromkeys(code.obstacles)))


class _Statements(Expressions):
    def function(self, parameters: list[Value]) -> Type:
        """Writes the body, and returns the type of the result."""
        code, node = self.code, self.definition.node
        if self.definition.captured is not None:
            captured, *parameters = parameters
            for name, value in zip(self.definition.captured, code.members(captured), strict=True):
                code.assign(name, value)
        for name, value in zip(self.definition.signature.parameters, parameters, strict=True):
            code.assign(name, value)
        with suppress(Unreachable):
            self.run(
                node.body if isinstance(node, ast.FunctionDef) else [ast.copy_location(ast.Return(node.body), node)]
            )
            code.returns.append(code.exit())
        try:
            result = code.joined_result(code.returns) if code.returns else NEVER
            for exit in code.returns:
                with code.at(exit):
                    code.emit(f"return {code.convert(exit.result, result)}")
        except Obstacle as obstacle:
            self.note(obstacle, node)
            return UNKNOWN
        return result

    def run(self, statements: list[ast.stmt]) -> Value:
        for statement in statements:
            try:
                self.visit(statement)
            except Obstacle as obstacle:
                self.note(obstacle, statement)
                self.code.variables |= dict.fromkeys(assigned_in(ast.Module([statement], [])), Variable(UNKNOWN))
        return NO_VALUE

    def _pass(self, node: ast.Pass) -> None:
        pass

    def _expr(self, node: ast.Expr) -> None:
        self.value(node.value)

    def _return(self, node: ast.Return) -> None:
        value = self.value(node.value) if node.value else NO_VALUE
        if not self.definition.is_operation and not self.is_part_of_comprehension():
            objects.check_lasting(value.type)
        self.code.returns.append(self.code.exit(value))
        raise Unreachable

    # Assignments

    def _assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
            case [ast.Name(name)], ast.Lambda() as function:
                self.code.assign(name, Value(Constant(function)))
            case targets, source:
                value = self.value(source)
                value = self.code.held(value) if len(targets) > 1 else value
                for target in targets:
                    self.assign(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _functiondef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Obstacle("a decorator on an inner function does not compile; remove it")
        self.code.assign(node.name, Value(Constant(node)))

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                if not self.definition.is_operation:
                    objects.check_lasting(value.type)
                self.code.assign(name, value)
            case ast.Attribute(owner, name):
                objects.set_attribute(self.code, self.value(owner), name, value, partial(self.apply, target))
            case ast.Subscript(owner, index):
                self.apply(target, operator.setitem, self.value(owner), self.value(index), value)
            case ast.Tuple(targets) | ast.List(targets):
                for each, member in zip(targets, self._unpacked(target, value, len(targets)), strict=True):
                    self.assign(each, member)
            case _:
                self.visit(target)

    def _unpacked(self, node: ast.expr, value: Value, count: int) -> list[Value]:
        value, reason = self.code.present(value), "there were too many or too few values to unpack"
        if value.type == UNKNOWN:
            return [value] * count
        if isinstance(value.type, Tuple) and issubclass(value.type.cls, tuple):
            if len(value.type.members) != count:
                raise self.code.stop(reason)
            return list(self.code.members(value))
        items = value if isinstance(value.type, Array) else self.apply(node, list, value)
        self.code.require(f"{self.apply(node, len, items)} == {count}", reason)
        return [self.apply(node, operator.getitem, items, position) for position in range(count)]

    def _augassign(self, node: ast.AugAssign) -> None:
        apply = partial(self.apply, node)

        def updated(old: Value) -> Value:
            return apply(getattr(operator, f"i{OPERATORS[type(node.op)]}"), old, self.value(node.value))

        match node.target:
            case ast.Name(name):
                self.code.assign(name, updated(self.local(name)))
            case ast.Attribute(source, name):
                owner = self.value(source)
                old = objects.attribute(self.code, owner, name, apply)
                objects.set_attribute(self.code, owner, name, updated(old), apply, isinstance(old.type, Array))
            case ast.Subscript(source, place):
                owner, index = self.value(source), self.value(place)
                old = Value(UNKNOWN) if owner.type == UNKNOWN else apply(operator.getitem, owner, index)
                apply(operator.setitem, owner, index, updated(old))

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.apply(node, operator.delitem, self.value(target.value), self.value(target.slice))
            elif isinstance(target, ast.Name):
                self.local(target.id)
                del self.code.variables[target.id]
            else:
                raise Obstacle("deleting a field does not compile; set it to None")

    def _import(self, node: ast.Import) -> None:
        for each in node.names:
            top = each.name.partition(".")[0]
            self._library(each.name)
            self.code.assign(each.asname or top, self._library(each.name if each.asname else top))

    def _importfrom(self, node: ast.ImportFrom) -> None:
        module = self._library("" if node.level else node.module or "")
        for each in node.names:
            value = objects.attribute(self.code, module, each.name, partial(self.apply, node))
            self.code.assign(each.asname or each.name, value)

    def _library(self, name: str) -> Value:
        with suppress(ImportError, ValueError):
            if not is_translated(module := importlib.import_module(name)):
                return Value(Constant(module))
        raise Obstacle("this import does not compile inside a function; move it to the top of the file")

    # Branches and loops

    def _if(self, node: ast.If) -> None:
        self.code.branch(self.truth(node.test), partial(self.run, node.body), partial(self.run, node.orelse))

    def _while(self, node: ast.While) -> None:
        def iteration() -> None:
            self.code.leave_loop_unless(self.truth(node.test))
            self.run(node.body)

        self._with_else(node, partial(self.code.repeat, iteration))

    def _for(self, node: ast.For) -> None:
        def body(item: Value) -> None:
            self.assign(node.target, item)
            self.run(node.body)

        items = self.value(node.iter)
        if self.definition.is_operation and isinstance(items.type, Tuple) and items.type.cls is tuple:
            for member in self.code.members(items):  # unrolled, so its members may be of any types
                body(member)
            return
        # What a generator reads is captured once, before the loop.
        assigned = set(assigned_in(node))
        reads_assigned = free_in(node.iter) & assigned or contains(items.type, partial(_captures_any, assigned))
        could_mislead = Flattened in items.type.classes or reads_assigned
        if is_generated(items) and could_mislead and not self.definition.is_operation:
            self.note(Obstacle("looping over this generator does not compile; make a list of it"), node)
        self._with_else(node, partial(for_each, self.code, items, body))

    def _with_else(self, node: ast.For | ast.While, loop: "partial[None]") -> None:
        """A hidden variable says whether `break` ended the loop."""
        flag = f"unbroken {len(self.code.loops)}"
        self.code.assign(flag, Value(Constant(True if node.orelse else None)))
        loop({*assigned_in(node), flag})
        if node.orelse:
            self.code.branch(self.code.read(flag), partial(self.run, node.orelse), lambda: NO_VALUE)

    def _break(self, node: ast.Break) -> None:
        flag = f"unbroken {len(self.code.loops) - 1}"
        if self.code.read(flag) != NO_VALUE:
            self.code.assign(flag, Value(Constant(False)))
        self.code.leave_loop()

    def _continue(self, node: ast.Continue) -> None:
        self.code.loops[-1].continues.append(self.code.exit(then="continue"))
        raise Unreachable

    # Errors. Whatever would raise stops the machine code, and the interpreter plays the run again, handlers and all.

    def _raise(self, node: ast.Raise) -> None:
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        if not self.definition.is_operation or raised is None:
            raise self.code.stop(f"it raised {ast.unparse(raised) if raised else 'an error'}")
        error = self._known(raised)
        words = [self._known(each) for each in node.exc.args] if isinstance(node.exc, ast.Call) else []
        raise error(*words) if issubclass(error, Obstacle) else self.code.stop(*words)

    def _assert(self, node: ast.Assert) -> None:
        self.code.require(self.code.at_run_time(self.truth(node.test)), "an assertion failed")

    def _try(self, node: ast.Try) -> None:
        jumps = (ast.Return, ast.Break, ast.Continue)
        if node.finalbody and any(isinstance(each, jumps) for each in ast.walk(node)):
            self.note(Obstacle("leaving a try that has `finally` does not compile; move that after it"), node)
        self.run([*node.body, *node.orelse, *node.finalbody])

    def _with(self, node: ast.With) -> None:
        for item in node.items:
            if item.optional_vars or not self._only_silences(item.context_expr):
                self.note(Obstacle("`with` compiles only for np.errstate and the like, that silence errors"), node)
        self.run(node.body)

    def _only_silences(self, manager: ast.expr) -> bool:
        if not isinstance(manager, ast.Call) or self._known(manager.func) not in _SILENCERS:
            return False
        return all(self._known(each.value) in ("ignore", "warn") for each in manager.keywords)

    def _known(self, node: ast.expr) -> Any:
        value = self.value(node).type
        if not isinstance(value, Constant):
            raise Reported if value == UNKNOWN else Obstacle("this must be a constant")
        return value.value


_SILENCERS: tuple[object, ...] = (np.errstate, suppress, warnings.catch_warnings)


def _captures_any(names: set[str], type: Type) -> bool:
    """Whether it is an inner function that reads one of these variables."""
    return isinstance(type, Bound) and not names.isdisjoint(getattr(type.function, "captured", None) or ())
