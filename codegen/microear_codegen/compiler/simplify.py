"""Removes what range analysis showed to be constant, unreachable or unused."""

from dataclasses import replace
from typing import Any

from microear_codegen.compiler import ir
from microear_codegen.compiler.algebra import binary, logic, negate


def changes_state(node: ir.Node | None) -> bool:
    return isinstance(node, ir.Call) and bool(node.function.writes)


def fold(node: ir.Node) -> Any:
    match node:
        case ir.Expr(range=known) if known.low == known.high and not changes_state(node):
            return ir.Const(known.low)
        case ir.Bounded(value):
            return replace(value, range=node.range)
        case ir.Binary("min" | "max" as op, left, right):
            for low, high in ((left, right), (right, left)):
                if low.range.high <= high.range.low:
                    return low if op == "min" else high
        case ir.Binary(op, left, right):
            folded = binary(op, left, right)
            # A negation that `binary` makes has no range yet, but it is the whole result.
            return replace(folded, range=node.range)
        case ir.Abs(value) if value.range.low >= 0:
            return value
        case ir.Logic(op, left, right):
            return logic(op, left, right)
        case ir.Select(ir.Const(chosen), then, otherwise) | ir.If(
            ir.Const(chosen), then, otherwise
        ):
            return then if chosen else otherwise
        case ir.If(condition, [], otherwise):
            return [ir.If(negate(condition), otherwise, [])] if otherwise else []
        case ir.For(_, start, stop, step, body):
            low, high = (start, stop) if step > 0 else (stop, start)
            if not body or low.range.low >= high.range.high:
                return []
        case ir.Do(call) if not changes_state(call) or not call.function.body:
            return []
        case ir.Assign(name, ir.Local(same)) if name == same:
            return []
    return node


def cut_after_exit(body: list[ir.Statement]) -> bool:
    """Drop statements that follow a return or break; True when the block always leaves."""
    for position, statement in enumerate(body):
        leaves = isinstance(statement, ir.Return | ir.Break)
        if isinstance(statement, ir.If):
            leaves = cut_after_exit(statement.then) & cut_after_exit(statement.otherwise)
        elif isinstance(statement, ir.For):
            cut_after_exit(statement.body)
        if leaves:
            del body[position + 1 :]
            return True
    return False


def drop_unused(body: list[ir.Statement]) -> list[ir.Statement]:
    used: set[str] = set()
    for node in ir.walk(body):
        if isinstance(node, ir.Assign):
            used |= ir.names_read(node.value) - {node.name}
        elif isinstance(node, ir.Statement):
            used |= ir.names_read(
                [part for part in vars(node).values() if isinstance(part, ir.Expr)]
            )

    def drop(node: ir.Node) -> Any:
        if isinstance(node, ir.Assign) and node.name not in used:
            return fold(ir.Do(node.value)) if isinstance(node.value, ir.Call) else []
        return fold(node) if isinstance(node, ir.Statement) else node

    return ir.rewrite(body, drop)


def drop_unused_arguments(node: ir.Node) -> ir.Node:
    if isinstance(node, ir.Call):
        passed = zip(node.function.dropped, node.arguments, strict=True)
        node.arguments = [argument for dropped, argument in passed if not dropped]
    return node


def simplify(function: ir.Function) -> None:
    """Callees must come first."""
    body = ir.rewrite(ir.rewrite(function.body, drop_unused_arguments), fold)
    cut_after_exit(body)
    while (shorter := drop_unused(body)) != body:
        body = shorter
    function.body = body
    needed = ir.names_read(body)
    function.dropped = [not function.public and name not in needed for name in function.parameters]
    function.parameters = [
        name for name in function.parameters if function.public or name in needed
    ]
    kept = ir.names_assigned(body) | set(function.parameters)
    function.locals = {name: known for name, known in function.locals.items() if name in kept}
