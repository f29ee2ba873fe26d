"""A loop of recursive-filter steps as one piece of AVR assembly, with every value in a register."""

from microear_codegen.compiler import ir
from microear_codegen.compiler.algebra import terms
from microear_codegen.compiler.c_printer import CPrinter, indent, local
from microear_codegen.compiler.layout import INT16, INT32, UINT24
from microear_codegen.language import U8

BRANCH_REACH = 62  # instructions
MULTIPLIER_REGISTERS = 8


def add_scaled(sign: int, value: str, factor: str, shift: int) -> list[str]:
    """next ± (value * factor >> shift), modulo 2^16. A fractional multiply doubles for free."""
    low, high = ("add", "adc") if sign > 0 else ("sub", "sbc")
    doubled = "f" if shift == 7 else ""
    return [
        f"{doubled}mulsu %B[{value}], %[{factor}]",
        f"{low} %A[next_], r0",
        f"{high} %B[next_], r1",
        f"{doubled}mul %A[{value}], %[{factor}]",
        *([f"{high} %B[next_], %[zero_]"] if doubled else []),
        f"{low} %A[next_], r1",
        f"{high} %B[next_], %[zero_]",
    ]


def add_magnitude(total: str, value: str) -> list[str]:
    """A negative value sets the carry, so that subtracting it gives total - value - 1."""
    return [
        f"cp %[top_], %B[{value}]",
        "brcc 2f",
        f"sbc %A[{total}], %A[{value}]",
        f"sbc %B[{total}], %B[{value}]",
        "brcs 4f",
        "rjmp 3f",
        f"2: add %A[{total}], %A[{value}]",
        f"adc %B[{total}], %B[{value}]",
        "brcc 4f",
        f"3: inc %C[{total}]",
        "4:",
    ]


def filter_loop(
    printer: CPrinter, body: list[ir.Statement], row: ir.Buffer, stride: int
) -> list[str] | None:
    """None unless each statement is `y = row[next] ± scaled terms` or `total += magnitude(y)`."""
    assigned = ir.names_assigned(body)
    states = sorted(name for name in assigned if printer.types[name] == INT16)
    totals = sorted(name for name in assigned if printer.types[name] == UINT24)
    factors: dict[str, str] = {}
    code: list[str] = []
    loaded = 0
    for statement in body:
        match statement:
            case ir.Assign(
                total,
                ir.Binary(
                    "+",
                    ir.Local(same),
                    ir.Binary("^", ir.Binary(">>", a, ir.Const(31)), ir.Local(y)),
                ),
            ) if total == same and total in totals and a == ir.Local(y) and y in states:
                code += add_magnitude(total, y)
            case ir.Assign(name, value) if name in states:
                first, *scaled = terms(value)
                if first != (1, ir.Load(row, ir.Const(loaded))):
                    return None
                loaded += 1
                code += ["ld %A[next_], Z+", "ld %B[next_], Z+"]
                for sign, term in scaled:
                    match term:
                        case ir.Binary(
                            ">>",
                            ir.Binary("*", ir.Local(y), ir.Local() | ir.Const() as factor),
                            ir.Const(7 | 8 as shift),
                        ) if (
                            y in states
                            and factor.range in U8
                            and not ir.names_read(factor) & assigned
                        ):
                            operand = factors.setdefault(
                                printer.value(factor).text, f"factor{len(factors)}_"
                            )
                            code += add_scaled(sign, y, operand, shift)
                        case _:
                            return None
                code.append(f"movw %A[{name}], %A[next_]")
            case _:
                return None
    crowded = 2 * len(states) + len(factors) > MULTIPLIER_REGISTERS - 2
    if loaded != stride or printer.stored_as(row).bits != 16 or crowded or len(code) > BRANCH_REACH:
        return None
    outputs = [
        f'[{name}] "+&{"a" if name in states else "r"}"({local(name)})' for name in states + totals
    ]
    outputs += [
        '[next_] "=&r"(next_)',
        '[trips_] "+&r"(trips_)',
        f'"+&z"({printer.buffer_name(row)})',
    ]
    inputs = [f'[{operand}] "a"((uint8_t){text})' for text, operand in factors.items()]
    inputs += ['[zero_] "r"((uint8_t)0)', '[top_] "r"((uint8_t)127)']
    instructions = ["1:", *code, "dec %[trips_]", "brne 1b", "clr r1"]
    plain = CPrinter()
    plain.types, plain.inputs = dict.fromkeys(printer.types, INT32), printer.inputs
    return [
        "uint16_t next_;",
        "/* Each trip does this:",
        *indent(plain.block(body)),
        "*/",
        "__asm__ volatile(",
        *indent([f'"{instruction}\\n\\t"' for instruction in instructions]),
        *indent([f": {', '.join(outputs)}", f": {', '.join(inputs)}", ': "memory");']),
    ]
