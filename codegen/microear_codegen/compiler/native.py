"""Runs a stage on the host at compiled speed."""

import copy
import ctypes
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import ArrayLike, NDArray

from microear_codegen.compiler.frontend import compile_stage
from microear_codegen.compiler.layout import storage
from microear_codegen.compiler.llvm_printer import LlvmPrinter, size_in_bytes
from microear_codegen.language import Memory, Range, SpecError, Stage

LLVM_LOCK = threading.Lock()


@lru_cache(maxsize=64)
def assemble(source: str) -> llvm.ExecutionEngine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=1,
        jit=True,
    )
    module = llvm.parse_assembly(source)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = False  # it triples the time to compile, and gains little
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


class Machine:
    """A stage compiled for this computer, with a memory of its own.

    `entries` are the methods to call. Their integer parameters need ranged types, and their buffers
    a declaration on the stage: `self.inputs = {"advance": [Input(U8, 12)]}`. `record` lists the
    arrays that `stream` copies after each call, and `shared` any others that `view` must show.
    """

    def __init__(
        self,
        stage: Stage,
        entries: Sequence[str],
        record: Sequence[Memory] = (),
        shared: Sequence[Memory] = (),
    ) -> None:
        self.program = compile_stage(stage, entries, [*record, *shared])
        self.entries = dict(zip(entries, self.program.entries, strict=True))
        self.recorded = [self.program.known[memory] for memory in record]
        self.offsets, size = {}, 0
        for buffer in self.program.buffers:
            self.offsets[buffer] = size
            size += -(-size_in_bytes(buffer) // 8) * 8
        self.memory = np.zeros(size // 8 + 1, np.uint64).view(np.uint8)
        for buffer in self.offsets:
            if buffer.place in ("flash", "stored") and buffer.memory is not None:
                self.view(buffer.memory)[:] = buffer.memory.values
        printer = LlvmPrinter(self.offsets)
        for function in self.program.functions:
            printer.function(function)
            if function.public and function.inputs and not function.parameters:
                printer.stream(function, self.recorded)
        with LLVM_LOCK:
            self.code = assemble("\n".join(printer.lines))
        self.symbols: dict[str, Any] = {}

    def copy(self) -> "Machine":
        """The same code and state in a new memory, so that threads need not share one."""
        twin = copy.copy(self)
        twin.memory = self.memory.copy()
        return twin

    def view(self, memory: Memory) -> NDArray[Any]:
        buffer = self.program.known[memory]
        start = self.offsets[buffer]
        return self.memory[start : start + size_in_bytes(buffer)].view(storage(buffer).name)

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

    def checked_inputs(self, entry: str, arrays: Sequence[ArrayLike]) -> list[NDArray[Any]]:
        """The proofs of range hold only for inputs that are within theirs."""
        checked = []
        for buffer, given in zip(self.entries[entry].inputs, arrays, strict=True):
            values = np.asarray(given)
            if values.size and (seen := Range(values.min(), values.max())) not in buffer.range:
                raise SpecError(f"{buffer.name} must be within {buffer.range}, not {seen}")
            checked.append(
                np.ascontiguousarray(values, storage(buffer).name).reshape(-1, len(buffer))
            )
        return checked

    def call(self, entry: str, *arguments: Any) -> int:
        """Call once, with the entry's buffers and then its integers."""
        function = self.entries[entry]
        count = len(function.inputs)
        limits = self.program.entries[function]
        numbers = [limit.check(int(n)) for limit, n in zip(limits, arguments[count:], strict=True)]
        buffers = [rows[0] for rows in self.checked_inputs(entry, arguments[:count])]
        return self.invoke(f"spec.{function.name}", *buffers, *numbers)

    def stream(self, entry: str, *inputs: ArrayLike) -> list[NDArray[Any]]:
        """Call once for each row. Returns the results, then each recorded array's rows."""
        tables = self.checked_inputs(entry, inputs)
        count = min(len(table) for table in tables)
        results = np.zeros(count, np.int32)
        recorded = [
            np.zeros((count, len(buffer)), storage(buffer).name) for buffer in self.recorded
        ]
        if count:
            symbol = f"stream.{self.entries[entry].name}"
            self.invoke(symbol, ctypes.c_int64(count), results, *tables, *recorded)
        return [results, *recorded]
