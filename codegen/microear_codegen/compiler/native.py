"""Runs a stage on the host at compiled speed."""

import base64
import copy
import ctypes
import json
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import ArrayLike, NDArray

from microear_codegen.language import Memory, Range, SpecError, Stage

LLVM_LOCK = threading.Lock()


class Slot(NamedTuple):
    name: str
    dtype: str
    length: int
    offset: int
    low: int
    high: int


class Entry(NamedTuple):
    symbol: str
    inputs: list[Slot]
    ranges: list[tuple[int, int]]  # of its integer parameters


class Image(NamedTuple):
    """A compiled stage, as plain data that a cache can hold."""

    code: bytes
    memory: bytes  # at power-on
    arrays: list[Slot]
    entries: dict[str, Entry]

    def dumps(self) -> str:
        return json.dumps(self, default=lambda data: base64.b64encode(data).decode())

    @classmethod
    def loads(cls, text: str) -> "Image":
        code, memory, arrays, entries = json.loads(text)
        return cls(
            base64.b64decode(code),
            base64.b64decode(memory),
            [Slot(*slot) for slot in arrays],
            {
                name: Entry(symbol, [Slot(*slot) for slot in inputs], ranges)
                for name, (symbol, inputs, ranges) in entries.items()
            },
        )


def processor() -> str:
    """All that object code depends on, beside its source."""
    features = llvm.get_host_cpu_features().flatten()
    return f"{llvm.llvm_version_info} {llvm.get_process_triple()} {features}"


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=1,
        jit=True,
    )


class Machine:
    """A stage compiled for this computer, with a memory of its own.

    `entries` are the methods to call. Their integer parameters need ranged types, and their buffers
    a declaration on the stage: `self.inputs = {"advance": [Input(U8, 12)]}`. `record` lists the
    arrays that `stream` copies after each call, and `shared` any others that `view` must show.
    `image` is that of an earlier machine with the same arguments, and saves compiling.
    """

    def __init__(
        self,
        stage: Stage,
        entries: Sequence[str],
        record: Sequence[Memory] = (),
        shared: Sequence[Memory] = (),
        image: Image | None = None,
    ) -> None:
        if image is None:
            from microear_codegen.compiler.assembler import assemble

            image = assemble(stage, entries, record, shared)
        self.image = image
        self.slots = dict(zip((*record, *shared), image.arrays, strict=True))
        self.recorded = image.arrays[: len(record)]
        self.memory = np.frombuffer(image.memory, np.uint8).copy()
        with LLVM_LOCK:
            self.code = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
            self.code.add_object_file(llvm.ObjectFileRef.from_data(image.code))
            self.code.finalize_object()
        self.symbols: dict[str, Any] = {}

    def copy(self) -> "Machine":
        """The same code and state in a new memory, so that threads need not share one."""
        twin = copy.copy(self)
        twin.memory = self.memory.copy()
        return twin

    def view(self, memory: Memory) -> NDArray[Any]:
        slot = self.slots[memory]
        return np.frombuffer(self.memory, slot.dtype, slot.length, slot.offset)

    def invoke(self, symbol: str, *arguments: Any) -> int:
        if symbol not in self.symbols:
            with LLVM_LOCK:
                address = self.code.get_function_address(symbol)
            self.symbols[symbol] = ctypes.CFUNCTYPE(ctypes.c_int32)(address)
        passed = [
            ctypes.c_void_p(item.ctypes.data) if isinstance(item, np.ndarray) else item
            for item in (self.memory, *arguments)
        ]
        return self.symbols[symbol](*passed)

    @staticmethod
    def checked(entry: Entry, arrays: Sequence[ArrayLike]) -> list[NDArray[Any]]:
        """The proofs of range hold only for inputs that are within theirs."""
        checked = []
        for slot, given in zip(entry.inputs, arrays, strict=True):
            values, allowed = np.asarray(given), Range(slot.low, slot.high)
            if values.size and (seen := Range(values.min(), values.max())) not in allowed:
                raise SpecError(f"{slot.name} must be within {allowed}, not {seen}")
            checked.append(np.ascontiguousarray(values, slot.dtype).reshape(-1, slot.length))
        return checked

    def call(self, name: str, *arguments: Any) -> int:
        """Call once, with the entry's buffers and then its integers."""
        entry = self.image.entries[name]
        count = len(entry.inputs)
        pairs = zip(entry.ranges, arguments[count:], strict=True)
        numbers = [Range(*limits).check(int(number)) for limits, number in pairs]
        buffers = [rows[0] for rows in self.checked(entry, arguments[:count])]
        return self.invoke(f"spec.{entry.symbol}", *buffers, *numbers)

    def stream(self, name: str, *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Call once for each row. Returns the results, then each recorded array's rows."""
        entry = self.image.entries[name]
        tables = self.checked(entry, inputs)
        count = min(len(table) for table in tables)
        results = np.zeros(count, np.int32)
        recorded = [np.zeros((count, slot.length), slot.dtype) for slot in self.recorded]
        if count:
            self.invoke(
                f"stream.{entry.symbol}", ctypes.c_int64(count), results, *tables, *recorded
            )
        return [results, *recorded]
