"""From a stage to object code for this computer."""

from collections.abc import Sequence

import llvmlite.binding as llvm
import numpy as np

from microear_codegen.compiler import ir
from microear_codegen.compiler.frontend import compile_stage
from microear_codegen.compiler.layout import storage
from microear_codegen.compiler.llvm_printer import LlvmPrinter, size_in_bytes
from microear_codegen.compiler.native import LLVM_LOCK, Entry, Image, Slot, target_machine
from microear_codegen.language import Memory, Stage


def object_code(source: str) -> bytes:
    with LLVM_LOCK:
        machine, module = target_machine(), llvm.parse_assembly(source)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = False  # it triples the time to compile, and gains little
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        return machine.emit_object(module)


def assemble(
    stage: Stage, entries: Sequence[str], record: Sequence[Memory], shared: Sequence[Memory]
) -> Image:
    program = compile_stage(stage, entries, [*record, *shared])
    offsets, memory = {}, bytearray()
    for buffer in program.buffers:
        offsets[buffer] = len(memory)
        if buffer.place in ("flash", "stored") and buffer.memory is not None:
            memory += np.array(buffer.memory.values, storage(buffer).name).tobytes()
        else:
            memory += bytes(size_in_bytes(buffer))
        memory += bytes(-len(memory) % 8)
    printer = LlvmPrinter(offsets)
    for function in program.functions:
        printer.function(function)
        if function.public and function.inputs and not function.parameters:
            printer.stream(function, [program.known[array] for array in record])

    def slot(buffer: ir.Buffer) -> Slot:
        kind, known = storage(buffer).name, buffer.range
        return Slot(buffer.name, kind, len(buffer), offsets.get(buffer, 0), known.low, known.high)

    return Image(
        code=object_code("\n".join(printer.lines)),
        memory=bytes(memory),
        arrays=[slot(program.known[array]) for array in (*record, *shared)],
        entries={
            name: Entry(
                function.name, list(map(slot, function.inputs)), [(r.low, r.high) for r in ranges]
            )
            for name, (function, ranges) in zip(entries, program.entries.items(), strict=True)
        },
    )
