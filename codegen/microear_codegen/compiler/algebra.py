"""Building expressions with the obvious simplifications, and taking indices apart."""

import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass

from microear_codegen.compiler.ir import (
    Binary,
    Buffer,
    Call,
    Compare,
    Const,
    Expr,
    For,
    Load,
    Local,
    Logic,
    buffers_written,
    names_assigned,
    names_read,
    walk,
)

OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "min": min,
    "max": max,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
COMMUTATIVE = ("+", "*", "&", "|", "^")


def binary(op: str, left: Expr, right: Expr) -> Expr:
    match op, left, right:
        case _, Const(a), Const(b):
            return Const(OPERATIONS[op](a, b))
        case _, Const(), _ if op in COMMUTATIVE:
            return binary(op, right, left)
        case ("+" | "-" | "<<" | ">>" | "|" | "^", _, Const(0)) | ("*", _, Const(1)):
            return left
        case "*", _, Const(0):
            return right
        case "*", _, Const(-1):
            return Binary("-", Const(0), left)
        case "+", _, Binary("-", Const(0), negated):
            return Binary("-", left, negated)
        case "+", _, Const(b) if b < 0:
            return Binary("-", left, Const(-b))
    return Binary(op, left, right)


def compare(op: str, left: Expr, right: Expr) -> Expr:
    if isinstance(left, Const) and isinstance(right, Const):
        return Const(int(OPERATIONS[op](left.value, right.value)))
    return Const(int(OPERATIONS[op](0, 0))) if left == right else Compare(op, left, right)


def logic(op: str, left: Expr, right: Expr) -> Expr:
    """Conditions store nothing, so a constant on either side decides."""
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Const):
            return other if bool(side.value) == (op == "and") else side
    return Logic("and" if op == "and" else "or", left, right)


def negate(condition: Expr) -> Expr:
    match condition:
        case Compare(op, left, right):
            return Compare(OPPOSITE[op], left, right)
        case Logic(op, left, right):
            return Logic("or" if op == "and" else "and", negate(left), negate(right))
    return Const(int(condition == Const(0)))


def needs_parentheses(parent: str, child: Expr, on_right: bool) -> bool:
    """More than precedence asks for: C compilers warn of the rest, and readers stumble on them."""
    if not isinstance(child, Binary) or child.op in ("min", "max"):
        return False
    if parent in ("+", "-"):
        return child.op != "*" and (on_right or child.op not in ("+", "-"))
    if parent in OPPOSITE:
        return child.op not in ("+", "-", "*")
    return on_right or child.op != parent or parent not in COMMUTATIVE


def terms(node: Expr, sign: int = 1) -> list[tuple[int, Expr]]:
    if isinstance(node, Binary) and node.op in ("+", "-"):
        return terms(node.left, sign) + terms(node.right, sign if node.op == "+" else -sign)
    return [(sign, node)]


def trip_count(loop: For) -> tuple[Expr, int] | None:
    """A loop's trips as a factor times a constant, where both are known to be at least 1."""
    match loop.start, loop.stop:
        case Const(), Const() if loop.trips:
            return Const(1), loop.trips
        case Const(0), Binary("*", factor, Const(length)):
            if factor.range.low >= 1 and length * loop.step > 0 and length % loop.step == 0:
                return factor, length // loop.step
    return None


@dataclass
class Affine:
    """An index of the form `base + stride * counter + offset`; the loop leaves `base` alone."""

    base: Expr
    stride: int
    offset: int


def affine(index: Expr, loop: For) -> Affine | None:
    match index:
        case Const(value):
            return Affine(Const(0), 0, value)
        case Local(loop.name):
            return Affine(Const(0), 1, 0)
        case _ if is_invariant(index, loop):
            return Affine(index, 0, 0)
        case Binary("+" | "-" as op, left, right):
            a, b = affine(left, loop), affine(right, loop)
            if a and b:
                apply = OPERATIONS[op]
                base = binary(op, a.base, b.base)
                return Affine(base, apply(a.stride, b.stride), apply(a.offset, b.offset))
        case Binary("*", left, Const(factor)):
            if a := affine(left, loop):
                base = binary("*", a.base, Const(factor))
                return Affine(base, a.stride * factor, a.offset * factor)
    return None


def is_invariant(value: Expr, loop: For) -> bool:
    written = buffers_written(loop.body)
    return not names_read(value) & names_assigned(loop) and not any(
        isinstance(node, Call) or (isinstance(node, Load) and node.buffer in written)
        for node in walk(value)
    )


def pointer_name(buffer: Buffer, taken: Collection[str]) -> str:
    """The trailing underscore keeps it apart from the spec's own locals."""
    name = f"at_{buffer.name.split('_')[-1]}_"
    return f"{name}{len(taken)}_" if name in taken else name
