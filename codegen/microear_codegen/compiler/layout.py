"""Machine integer types, and the smallest that holds a range."""

from dataclasses import dataclass

from microear_codegen.compiler.ir import Buffer
from microear_codegen.language import Range


@dataclass(frozen=True)
class IntType:
    bits: int
    signed: bool

    @property
    def range(self) -> Range:
        half = 1 << (self.bits - 1)
        return Range(-half, half - 1) if self.signed else Range(0, 2 * half - 1)

    @property
    def name(self) -> str:
        return f"{'' if self.signed else 'u'}int{self.bits}"


UINT8, INT8 = IntType(8, False), IntType(8, True)
UINT16, INT16 = IntType(16, False), IntType(16, True)
UINT24, INT32 = IntType(24, False), IntType(32, True)
PORTABLE_TYPES = (UINT8, INT8, INT16, UINT16, INT32)


def smallest(values: Range, choices: tuple[IntType, ...] = PORTABLE_TYPES) -> IntType:
    return next(choice for choice in choices if values in choice.range)


def storage(buffer: Buffer, choices: tuple[IntType, ...] = PORTABLE_TYPES) -> IntType:
    """Buffers that callers see are unsigned where they can be: samples are uint16."""
    if buffer.shared:
        return smallest(buffer.range, (UINT8, INT8, UINT16, INT16, INT32))
    return smallest(buffer.range, choices)
