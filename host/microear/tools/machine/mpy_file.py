"""Reading version 6 of the .mpy format, as far as viper and assembly need."""

import io
from dataclasses import dataclass

from microear.errors import MissingToolError

FUNCTION_TABLE = object()  # stands for MicroPython's runtime among a module's constants
_BYTECODE, _NATIVE, _VIPER, _ASSEMBLY = range(4)
_STR, _BYTES, _INT, _TUPLE = 5, 6, 7, 10


@dataclass(frozen=True)
class Compiled:
    names: list[str | None]  # None for one that is built into every firmware
    constants: list[object]  # FUNCTION_TABLE, an int, or None for what viper code cannot use
    functions: list[bytes]  # the code of the module's functions, in order


class _Reader(io.BytesIO):
    def number(self) -> int:
        value = 0
        while (byte := self.read(1)[0]) & 0x80:
            value = (value | byte & 0x7F) << 7
        return value | byte

    def name(self) -> str | None:
        size, built_in = divmod(self.number(), 2)
        return None if built_in else self.read(size + 1)[:-1].decode()

    def constant(self) -> object:
        kind = self.read(1)[0]
        if kind < _STR:
            return FUNCTION_TABLE if kind == 0 else None
        size = self.number()
        if kind == _TUPLE:
            for _ in range(size):
                self.constant()
            return None
        text = self.read(size + (kind in (_STR, _BYTES)))
        return int(text) if kind == _INT else None

    def code(self) -> tuple[bytes, list[bytes]]:
        """A function's own code, and that of the functions defined in it."""
        size, flags = divmod(self.number(), 8)
        code = self.read(size)
        for _ in range({_BYTECODE: 0, _NATIVE: 1, _VIPER: 1, _ASSEMBLY: 3}[flags & 3]):
            self.number()
        return code, [self.code()[0] for _ in range(self.number() if flags & 4 else 0)]


def read_compiled(data: bytes) -> Compiled:
    reader = _Reader(data)
    signature, version, features, _ = reader.read(4)
    if (signature, version, features & 3) != (ord("M"), 6, 3):
        raise MissingToolError("mpy-cross must write format 6.3. Run: pip install mpy-cross~=1.29")
    if features & 0x40:
        reader.number()  # the processor extensions that the code uses
    names, constants = reader.number(), reader.number()
    return Compiled(
        [reader.name() for _ in range(names)],
        [reader.constant() for _ in range(constants)],
        reader.code()[1],
    )
