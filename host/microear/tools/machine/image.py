"""A viper module, its buffers and a stand-in runtime, laid out in one block of memory."""

import ast
import struct
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from microear.errors import MicroearError
from microear.tools.machine import runtime
from microear.tools.machine.mpy_file import FUNCTION_TABLE, Compiled, read_compiled
from microear.tools.mpy_cross import compile_module, module_globals

BASE = 1 << 22
PREFIX = "global_"  # a firmware's built-in names, such as `step`, are not spelt out in a .mpy
BUFFERS = (array, bytes, bytearray, memoryview)


def _functions(source: str) -> list[str]:
    return [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]


def _prefixed(source: str, names: set[str]) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in {ast.Name: ["id"], ast.FunctionDef: ["name"], ast.arg: ["arg"]}.get(
            type(node), []
        ):
            if getattr(node, field) in names:
                setattr(node, field, PREFIX + getattr(node, field))
    return ast.unparse(tree)


def _start(buffer: Any) -> int:
    return int(np.frombuffer(buffer, np.uint8).ctypes.data)


class Image:
    """Running it calls the module's function `drive`, which leaves its results in `results`.

    The first three words are the address of `drive`, and the address and size of `results`.
    """

    def __init__(self, source: str, arch: str, buffers: Mapping[str, Any]) -> None:
        self.arch = arch
        try:
            values = module_globals(source) | dict(buffers)
        except (SyntaxError, NameError) as error:
            raise MicroearError(f"The generated code is damaged ({error}). Build again.") from error
        functions = _functions(source)
        buffers = {name: value for name, value in values.items() if isinstance(value, BUFFERS)}
        module = read_compiled(compile_module(_prefixed(source, {*functions, *buffers}), arch))
        self.memory = bytearray(len(module.names) + 1 << runtime.NAME_SHIFT)

        stubs = read_compiled(compile_module(runtime.SOURCES[arch], arch)).functions
        self.runtime = self._code(_functions(runtime.SOURCES[arch]), stubs)
        self.functions = self._code(functions, module.functions)
        context = self._context(module)
        objects = self._buffers(buffers) | {
            name: self._words(0, context, 0, self._callable(code))
            for name, code in self.functions.items()
        }
        for index, name in enumerate(module.names, 1):
            value = objects.get((name or "").removeprefix(PREFIX), 0)
            struct.pack_into("<I", self.memory, index << runtime.NAME_SHIFT, value)
        self.drive = objects["drive"]
        self.results = range(objects["results"], objects["results"] + len(buffers["results"]))
        struct.pack_into("<3I", self.memory, 0, self.drive, self.results.start, len(self.results))

    def _place(self, content: bytes) -> int:
        self.memory += bytes(-len(self.memory) % 8)
        self.memory += content
        return BASE + len(self.memory) - len(content)

    def _words(self, *values: int) -> int:
        return self._place(struct.pack(f"<{len(values)}I", *(v & 0xFFFFFFFF for v in values)))

    def _code(self, names: list[str], codes: list[bytes]) -> dict[str, range]:
        starts = [self._place(code) for code in codes]
        # An emulator translates a page of code again whenever data in that page changes.
        self.memory += bytes(4096)
        return {n: range(s, s + len(c)) for n, s, c in zip(names, starts, codes, strict=True)}

    def _callable(self, code: range) -> int:
        return code.start | self.arch.startswith("arm")

    def _context(self, module: Compiled) -> int:
        table = [0] * (max(runtime.ENTRIES.values()) + 1)
        for name, index in runtime.ENTRIES.items():
            table[index] = self._callable(self.runtime[name])
        constants = [
            self._words(*table) if constant is FUNCTION_TABLE else 0
            for constant in module.constants
        ]
        for index, constant in enumerate(module.constants):
            if isinstance(constant, int):
                constants[index] = self._words(constant) + 2
        first = (BASE >> runtime.NAME_SHIFT) + 1
        names = np.arange(first, first + len(module.names), dtype="<u2").tobytes()
        return self._words(0, 0, self._place(names), self._words(*constants))

    def _buffers(self, buffers: Mapping[str, Any]) -> dict[str, int]:
        """Views and aliases share the memory of the buffer that they show."""
        placed: dict[int, int] = {}
        addresses = {}
        for name, buffer in buffers.items():
            whole = memoryview(buffer).obj
            if id(whole) not in placed:
                placed[id(whole)] = self._place(bytes(whole))
            addresses[name] = placed[id(whole)] + _start(buffer) - _start(whole)
        return addresses
