"""Prints C for an 8-bit AVR: narrow arithmetic, tables in flash, and a few idioms in assembly.

An idiom is matched by its shape and its ranges, never by a name, so an edit to the spec that no
longer matches simply gets ordinary C.
"""

from microear_codegen.compiler import ir
from microear_codegen.compiler.algebra import affine, binary, pointer_name, trip_count
from microear_codegen.compiler.avr_filter import filter_loop
from microear_codegen.compiler.c_printer import PREFIX, Code, CPrinter, indent, local
from microear_codegen.compiler.layout import (
    INT8,
    INT16,
    INT32,
    UINT8,
    UINT16,
    UINT24,
    IntType,
    smallest,
)
from microear_codegen.language import I16, U8, U16

FLASH_READERS = {8: "pgm_read_byte", 16: "pgm_read_word", 32: "pgm_read_dword"}


def with_ranges(node: ir.Node) -> ir.Node:
    """Parts of an index are recombined into nodes that were never analysed; 16 bits hold them."""
    if isinstance(node, ir.Expr) and node.range is ir.UNREACHED:
        node.range = I16
    return node


def fits_16_bits(node: ir.Expr) -> bool:
    return node.range in I16 or node.range in U16


class AvrPrinter(CPrinter):
    storage_types = local_types = (UINT8, INT8, INT16, UINT16, UINT24, INT32)
    arithmetic_types = (INT16, UINT16, UINT24, INT32)
    table_attribute = " PROGMEM"

    def type_name(self, kind: IntType) -> str:
        return "__uint24" if kind == UINT24 else super().type_name(kind)

    def stored_as(self, buffer: ir.Buffer) -> IntType:
        kind = super().stored_as(buffer)
        return INT32 if kind == UINT24 and buffer.place == "flash" else kind

    def definition(self, buffer: ir.Buffer, exported: bool) -> str:
        if buffer.place == "stored":
            return f"#define {PREFIX}{buffer.name} ((const uint8_t *)MICROEAR_STORED_AT)"
        return super().definition(buffer, exported)

    def qualifiers(self, function: ir.Function) -> str:
        """A loop gets better registers in a function of its own, and profilers can name it."""
        loops = (node for node in ir.walk(function.body) if isinstance(node, ir.For))
        apart = function.public or any(not self.reduction(loop) for loop in loops)
        return super().qualifiers(function) + ("MICROEAR_APART " if apart else "")

    def load(self, node: ir.Load) -> str:
        element, kind = super().load(node), self.stored_as(node.buffer)
        if node.buffer.place == "stored":
            self.idioms.add("read_stored")
            return f"{PREFIX}read_stored(&{element})"
        if node.buffer.place == "flash":
            cast = f"({self.type_name(kind)})" if kind.signed else ""
            return f"{cast}{FLASH_READERS[kind.bits]}(&{element})"
        return element

    def idiom(self, name: str, kind: IntType, *arguments: str) -> Code:
        self.idioms.add(name)
        return Code(f"{PREFIX}{name}({', '.join(arguments)})", kind)

    def wrapped(self, node: ir.Expr) -> Code:
        """The low 16 bits: all that a sum needs of its terms, when the sum itself fits them."""
        if isinstance(node, ir.Binary) and node.op in ("+", "-"):
            left, right = self.wrapped(node.left), self.wrapped(node.right)
            text = f"({right.text})" if right.compound else right.text
            return Code(f"{left.text} {node.op} {text}", UINT16, compound=True)
        code = self.value(node)
        return code if code.type == UINT16 and not code.compound else self.cast(code, UINT16)

    def binary(self, node: ir.Binary) -> Code:
        kind = smallest(node.range, self.arithmetic_types)
        match node:
            case ir.Binary(">>", wide, ir.Const(count)) if not fits_16_bits(wide):
                if fits_16_bits(node) and count in (5, 6, 7, 12, 13, 14, 15):
                    bits = self.idiom(f"bits_from_{count}", UINT16, self.value(wide).text)
                    return self.cast(bits, kind)
                if 8 < count < 31 and count % 8 and wide.range not in UINT24.range:
                    return self.idiom("shift_right", INT32, self.value(wide).text, str(count))
            case ir.Binary("+" | "-", left, right) if fits_16_bits(node):
                if smallest(node.range | left.range | right.range).bits > 16:
                    return self.cast(self.wrapped(node), kind)
        return super().binary(node)

    def statement(self, statement: ir.Statement) -> list[str]:
        lines = None
        counted = trip_count(statement) if isinstance(statement, ir.For) else None
        if isinstance(statement, ir.For) and counted and counted[0].range.high * counted[1] < 256:
            trips = binary("*", counted[0], ir.Const(counted[1]))
            lines = self.reduction(statement) or self.pointer_loop(
                statement, ir.rewrite(trips, with_ranges)
            )
        return lines or super().statement(statement)

    def start_of(self, load: ir.Load | ir.Store, loop: ir.For) -> tuple[str, int] | None:
        """The address that the first trip touches, and how far each trip moves on."""
        shape = load.index and affine(load.index, loop)
        if not shape or not isinstance(loop.start, ir.Const):
            return None
        first = binary("+", shape.base, ir.Const(shape.offset + shape.stride * loop.start.value))
        return (
            f"&{self.element(load.buffer, ir.rewrite(first, with_ranges))}",
            shape.stride * loop.step,
        )

    def reduction(self, loop: ir.For) -> list[str] | None:
        """A sum of absolute differences, or of products, over two rows of bytes."""
        match loop.body:
            case [ir.Assign(name, ir.Binary("+", ir.Local(same), term))] if (
                name == same and 0 < (loop.trips or 0) < 256
            ):
                pass
            case _:
                return None
        match term:
            case ir.Abs(ir.Binary("-", ir.Load() as a, ir.Load() as b)):
                operation, result = "distance", UINT16
            case ir.Binary("*", ir.Load() as a, ir.Load() as b):
                operation, result = "dot", INT32
            case _:
                return None
        a, b = sorted((a, b), key=lambda load: load.buffer.place == "flash")
        kinds = [self.stored_as(load.buffer) for load in (a, b)]
        rows = [row[0] for load in (a, b) if (row := self.start_of(load, loop)) and row[1] == 1]
        if len(rows) < 2 or {kind.bits for kind in kinds} != {8} or a.buffer.place == "flash":
            return None
        signs = [kind.signed for kind in kinds]
        if operation == "distance":  # a row of small values is the same read either way
            both = a.range | b.range
            if both not in U8 and both not in INT8.range:
                return None
            signs = [both.low < 0] * 2
        if "stored" in (a.buffer.place, b.buffer.place):
            return None
        variant = "".join("s" if sign else "u" for sign in signs)
        place = "flash" if b.buffer.place == "flash" else "ram"
        call = self.idiom(f"{operation}_{variant}_{place}_{loop.trips}", result, *rows)
        return [f"{local(name)} += {call.text};"]

    def pointer_loop(self, loop: ir.For, trips: ir.Expr) -> list[str] | None:
        """Walk RAM with pointers and count down in a byte, which avr-gcc does not do by itself."""
        if ir.contains(loop.body, ir.For):
            return None
        pointers: dict[tuple[ir.Buffer, str], tuple[ir.Buffer, int]] = {}

        def follow(node: ir.Node) -> ir.Node:
            if isinstance(node, ir.Load | ir.Store) and node.buffer.place in ("ram", "input"):
                shape = node.index and affine(node.index, loop)
                if shape and shape.stride:
                    offset = shape.offset % abs(shape.stride * loop.step)
                    moved = binary("*", ir.Local(loop.name), ir.Const(shape.stride))
                    origin = binary(
                        "+", binary("+", shape.base, moved), ir.Const(shape.offset - offset)
                    )
                    if row := self.start_of(ir.Load(node.buffer, origin), loop):
                        key = (node.buffer, f"{row}")
                        if key not in pointers:
                            walker = ir.Buffer(
                                row[0],
                                "ram",
                                node.buffer.range,
                                node.buffer.memory,
                                node.buffer.shared,
                            )
                            self.inputs[walker] = pointer_name(node.buffer, self.inputs.values())
                            pointers[key] = walker, row[1]
                        node.buffer, node.index = pointers[key][0], ir.Const(offset)
            return node

        body = ir.rewrite(loop.body, follow)
        if not pointers or loop.name in ir.names_read(body):
            for walker, _ in pointers.values():
                del self.inputs[walker]
            return None
        written = ir.buffers_written(body)
        declarations = [
            f"{'' if walker in written else 'const '}{self.type_name(self.stored_as(walker))} "
            f"*{self.inputs[walker]} = {walker.name};"
            for walker, _ in pointers.values()
        ]
        advances = [f"{self.inputs[walker]} += {stride};" for walker, stride in pointers.values()]
        (first, stride), *others = pointers.values()
        lines = None if others else filter_loop(self, body, first, stride)
        lines = lines or ["do {", *indent(self.block(body) + advances), "} while (--trips_);"]
        for walker, _ in pointers.values():
            del self.inputs[walker]
        count = f"uint8_t trips_ = {self.value(trips).text};"
        return ["{", *indent([*declarations, count, *lines]), "}"]
