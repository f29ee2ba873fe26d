"""Prints a program as plain Python that any of the interpreters can run."""

import textwrap

from microear_codegen.compiler import ir
from microear_codegen.compiler.algebra import needs_parentheses
from microear_codegen.compiler.c_printer import indent


def bytes_lines(values: list[int]) -> list[str]:
    rows = (values[start : start + 22] for start in range(0, len(values), 22))
    return ['b"' + "".join(f"\\x{value:02x}" for value in row) + '"' for row in rows]


def number_lines(values: list[int]) -> list[str]:
    return textwrap.wrap(" ".join(f"{value}," for value in values), 92)


def byte_bias(buffer: ir.Buffer) -> int | None:
    """What to take from a table's values to store them as bytes, if that can be done."""
    if buffer.place != "flash" or buffer.range.high - buffer.range.low > 255:
        return None
    return 0 if buffer.range.low >= 0 and buffer.range.high <= 255 else buffer.range.low


class PythonPrinter:
    """Private names start with an underscore, so that none can meet a local's."""

    def __init__(self, program: ir.Program, exports: dict[ir.Buffer, str]) -> None:
        self.program = program
        self.exports = exports
        self.visible = {function for function in program.functions if function.public}

    def memory(self) -> str:
        lines = []
        for buffer in self.program.buffers:
            name = f"_{buffer.name}" + (
                f" = {self.exports[buffer]}" if buffer in self.exports else ""
            )
            if buffer.memory is None:
                lines.append(f"{name} = 0")
            elif buffer.place == "stored":
                lines.append(f"{name} = bytearray({len(buffer)})")
            elif buffer.place == "ram":
                lines.append(f"{name} = [0] * {len(buffer)}")
            else:
                bias, values = byte_bias(buffer), buffer.memory.values
                rows = (
                    number_lines(values)
                    if bias is None
                    else bytes_lines([v - bias for v in values])
                )
                lines += [f"{name} = (", *indent(rows), ")"]
        return "\n".join(lines)

    def function_name(self, function: ir.Function) -> str:
        return function.name if function in self.visible else f"_{function.name}"

    def header(self, function: ir.Function) -> list[str]:
        return [f"# {line}" for line in textwrap.wrap(" ".join(function.doc.split()), 98)]

    def functions(self) -> list[str]:
        return [self.function(function) for function in self.program.functions]

    def function(self, function: ir.Function) -> str:
        parameters = [*(buffer.name for buffer in function.inputs), *function.parameters]
        stores = (node for node in ir.walk(function.body) if isinstance(node, ir.Store))
        variables = dict.fromkeys(
            f"_{store.buffer.name}" for store in stores if store.index is None
        )
        body = [f"global {names.rstrip(',')}" for names in textwrap.wrap(", ".join(variables), 85)]
        title = f"def {self.function_name(function)}({', '.join(parameters)}):"
        return "\n".join([*self.header(function), title, *indent(body + self.block(function.body))])

    def block(self, body: list[ir.Statement]) -> list[str]:
        return [line for statement in body for line in self.statement(statement)] or ["pass"]

    def statement(self, statement: ir.Statement) -> list[str]:
        match statement:
            case ir.Assign(name, ir.Binary(op, ir.Local(same), step)) if (
                same == name and not op.isalpha()
            ):
                return [f"{name} {op}= {self.value(step)}"]
            case ir.Assign(name, value):
                return [f"{name} = {self.value(value)}"]
            case ir.Store(buffer, index, value):
                return [f"{self.element(buffer, index)} = {self.value(value)}"]
            case ir.Do(call):
                return [self.call(call)]
            case ir.If(condition, then, otherwise):
                lines = [f"if {self.value(condition)}:", *indent(self.block(then))]
                if len(otherwise) == 1 and isinstance(otherwise[0], ir.If):
                    first, *rest = self.statement(otherwise[0])
                    return [*lines, f"el{first}", *rest]
                return [*lines, "else:", *indent(self.block(otherwise))] if otherwise else lines
            case ir.For():
                return self.loop(statement)
            case ir.Return(returned):
                return ["return" if returned is None else f"return {self.value(returned)}"]
        return ["break"]

    def loop(self, loop: ir.For) -> list[str]:
        limits = [loop.start, loop.stop, ir.Const(loop.step)]
        if loop.step == 1:
            limits = limits[loop.start == ir.Const(0) : 2]
        return [
            f"for {loop.name} in range({', '.join(map(self.value, limits))}):",
            *indent(self.block(loop.body)),
        ]

    def buffer_name(self, buffer: ir.Buffer) -> str:
        return buffer.name if buffer.place == "input" else f"_{buffer.name}"

    def element(self, buffer: ir.Buffer, index: ir.Expr | None) -> str:
        return self.buffer_name(buffer) + ("" if index is None else f"[{self.value(index)}]")

    def call(self, call: ir.Call) -> str:
        passed = [*map(self.buffer_name, call.buffers), *map(self.value, call.arguments)]
        return f"{self.function_name(call.function)}({', '.join(passed)})"

    def operand(self, parent: str, node: ir.Expr, on_right: bool) -> str:
        text = self.value(node)
        return f"({text})" if needs_parentheses(parent, node, on_right) else text

    def value(self, node: ir.Expr) -> str:
        match node:
            case ir.Const(value):
                return str(value)
            case ir.Local(name):
                return name
            case ir.Load(buffer, index):
                bias, element = byte_bias(buffer), self.element(buffer, index)
                return f"({element} {'+' if bias > 0 else '-'} {abs(bias)})" if bias else element
            case ir.Binary("min" | "max" as op, left, right):
                return f"{op}({self.value(left)}, {self.value(right)})"
            case ir.Binary(op, left, right) | ir.Compare(op, left, right):
                return f"{self.operand(op, left, False)} {op} {self.operand(op, right, True)}"
            case ir.Logic(joint, left, right):
                return f" {joint} ".join(
                    f"({self.value(side)})"
                    if isinstance(side, ir.Logic) and side.op != joint
                    else self.value(side)
                    for side in (left, right)
                )
            case ir.Abs(value):
                return f"abs({self.value(value)})"
            case ir.Select(condition, then, otherwise):
                return (
                    f"({self.value(then)} if {self.value(condition)} else {self.value(otherwise)})"
                )
            case ir.Call():
                return self.call(node)
        raise AssertionError(node)
