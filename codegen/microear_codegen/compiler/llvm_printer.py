"""Prints a program as LLVM assembly. All arithmetic is 32-bit, which range analysis made safe."""

import itertools

from microear_codegen.compiler import ir
from microear_codegen.compiler.layout import storage

INSTRUCTIONS = {
    "+": "add nsw", "-": "sub nsw", "*": "mul nsw", "<<": "shl", ">>": "ashr",
    "&": "and", "|": "or", "^": "xor",
    "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge", "==": "eq", "!=": "ne",
}  # fmt: skip
DECLARATIONS = """
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.abs.i32(i32, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
"""


def size_in_bytes(buffer: ir.Buffer) -> int:
    return len(buffer) * storage(buffer).bits // 8


class LlvmPrinter:
    """Tables and variables alike sit in one block that the caller owns, at `offsets`."""

    def __init__(self, offsets: dict[ir.Buffer, int]) -> None:
        self.offsets = offsets
        self.lines = [DECLARATIONS]
        self.numbers = itertools.count()
        self.exits: list[str] = []
        self.inputs: tuple[ir.Buffer, ...] = ()

    def compute(self, instruction: str) -> str:
        name = f"%t.{next(self.numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def labels(self, count: int) -> list[str]:
        return [f"b.{next(self.numbers)}" for _ in range(count)]

    def jump(self, target: str, then_start: str | None = None) -> None:
        self.lines += [f"br label %{target}", f"{then_start or target}:"]

    def function(self, function: ir.Function) -> None:
        self.inputs = function.inputs
        parameters = ["ptr noalias %.memory", *(f"ptr %in.{n}" for n in range(len(self.inputs)))]
        if self.inputs:  # an input may be a buffer inside the block
            parameters[0] = "ptr %.memory"
        parameters += [f"i32 %{name}.given" for name in function.parameters]
        linkage = "" if function.public else "internal"
        self.lines.append(f"define {linkage} i32 @spec.{function.name}({', '.join(parameters)}) {{")
        self.lines += [f"%{name} = alloca i32" for name in function.locals]
        self.lines += [f"store i32 %{name}.given, ptr %{name}" for name in function.parameters]
        self.block(function.body)
        self.lines.append("ret i32 0\n}")

    def stream(self, function: ir.Function, recorded: list[ir.Buffer]) -> None:
        """A loop that calls `function` on each row of inputs, keeping results and `recorded`."""
        self.inputs = ()
        buffers = [*function.inputs, *recorded]
        tables = "".join(f", ptr %rows.{n}" for n in range(len(buffers)))
        self.lines += [
            f"define void @stream.{function.name}(ptr %.memory, i64 %count, ptr %results{tables})",
            "{\nstart:\nbr label %loop\nloop:\n%row = phi i64 [0, %start], [%next, %loop]",
        ]
        rows = [
            self.compute(f"getelementptr [{size_in_bytes(buffer)} x i8], ptr %rows.{n}, i64 %row")
            for n, buffer in enumerate(buffers)
        ]
        arguments = "".join(f", ptr {row}" for row in rows[: len(function.inputs)])
        result = self.compute(f"call i32 @spec.{function.name}(ptr %.memory{arguments}) noinline")
        slot = self.compute("getelementptr i32, ptr %results, i64 %row")
        self.lines.append(f"store i32 {result}, ptr {slot}")
        for row, buffer in zip(rows[len(function.inputs) :], recorded, strict=True):
            copy = f"ptr {row}, ptr {self.address(buffer, None)}, i64 {size_in_bytes(buffer)}, i1 0"
            self.lines.append(f"call void @llvm.memcpy.p0.p0.i64({copy})")
        self.lines.append("%next = add i64 %row, 1\n%more = icmp slt i64 %next, %count")
        self.lines.append("br i1 %more, label %loop, label %done\ndone:\nret void\n}")

    def block(self, body: list[ir.Statement]) -> None:
        for statement in body:
            self.statement(statement)

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign(name, value):
                self.lines.append(f"store i32 {self.value(value)}, ptr %{name}")
            case ir.Store(buffer, index, value):
                result, bits = self.value(value), storage(buffer).bits
                if bits < 32:
                    result = self.compute(f"trunc i32 {result} to i{bits}")
                self.lines.append(f"store i{bits} {result}, ptr {self.address(buffer, index)}")
            case ir.Do(call):
                self.value(call)
            case ir.If(condition, then, otherwise):
                true, false, end = self.labels(3)
                self.branch(condition, true, false, true)
                self.block(then)
                self.jump(end, false)
                self.block(otherwise)
                self.jump(end)
            case ir.For(name, start, stop, step, body):
                test, inside, end = self.labels(3)
                self.statement(ir.Assign(name, start))
                self.jump(test)
                self.branch(
                    ir.Compare("<" if step > 0 else ">", ir.Local(name), stop), inside, end, inside
                )
                self.exits.append(end)
                self.block([*body, ir.Assign(name, ir.Binary("+", ir.Local(name), ir.Const(step)))])
                self.jump(test, self.exits.pop())
            case ir.Break():
                self.jump(self.exits[-1], *self.labels(1))
            case ir.Return(returned):
                result = "0" if returned is None else self.value(returned)
                self.lines += [f"ret i32 {result}", f"{self.labels(1)[0]}:"]

    def branch(self, condition: ir.Expr, true: str, false: str, then_start: str) -> None:
        if isinstance(condition, ir.Logic):
            (second,) = self.labels(1)
            targets = (second, false) if condition.op == "and" else (true, second)
            self.branch(condition.left, *targets, second)
            self.branch(condition.right, true, false, then_start)
        else:
            assert isinstance(condition, ir.Compare)
            left, right = self.value(condition.left), self.value(condition.right)
            holds = self.compute(f"icmp {INSTRUCTIONS[condition.op]} i32 {left}, {right}")
            self.lines += [f"br i1 {holds}, label %{true}, label %{false}", f"{then_start}:"]

    def address(self, buffer: ir.Buffer, index: ir.Expr | None) -> str:
        if buffer in self.inputs:
            start = f"%in.{self.inputs.index(buffer)}"
        else:
            start = self.compute(
                f"getelementptr inbounds i8, ptr %.memory, i64 {self.offsets[buffer]}"
            )
        if index is None:
            return start
        element = f"i{storage(buffer).bits}"
        return self.compute(
            f"getelementptr inbounds {element}, ptr {start}, i32 {self.value(index)}"
        )

    def value(self, node: ir.Expr) -> str:
        match node:
            case ir.Const(value):
                return str(value)
            case ir.Local(name):
                return self.compute(f"load i32, ptr %{name}")
            case ir.Load(buffer, index):
                kind = storage(buffer)
                loaded = self.compute(f"load i{kind.bits}, ptr {self.address(buffer, index)}")
                extend = "sext" if kind.signed else "zext"
                return (
                    self.compute(f"{extend} i{kind.bits} {loaded} to i32")
                    if kind.bits < 32
                    else loaded
                )
            case ir.Binary(op, left, right):
                a, b = self.value(left), self.value(right)
                if op in ("min", "max"):
                    return self.compute(f"call i32 @llvm.s{op}.i32(i32 {a}, i32 {b})")
                return self.compute(f"{INSTRUCTIONS[op]} i32 {a}, {b}")
            case ir.Abs(value):
                return self.compute(f"call i32 @llvm.abs.i32(i32 {self.value(value)}, i1 1)")
            case ir.Select(condition, then, otherwise):
                true, false, true_end, false_end, end = self.labels(5)
                self.branch(condition, true, false, true)
                a = self.value(then)
                self.jump(true_end)
                self.jump(end, false)
                b = self.value(otherwise)
                self.jump(false_end)
                self.jump(end)
                return self.compute(f"phi i32 [{a}, %{true_end}], [{b}, %{false_end}]")
            case ir.Call(function, buffers, arguments):
                passed = ["ptr %.memory", *(f"ptr {self.address(b, None)}" for b in buffers)]
                passed += [f"i32 {self.value(argument)}" for argument in arguments]
                return self.compute(f"call i32 @spec.{function.name}({', '.join(passed)})")
        raise AssertionError(node)
