"""The memory that a model's generated C takes, worked out without a compiler."""

from dataclasses import dataclass

from microear_codegen.blueprint import Blueprint
from microear_codegen.compiler import ir
from microear_codegen.compiler.frontend import compile_stage
from microear_codegen.compiler.layout import storage
from microear_codegen.spec.recogniser import ENTRIES


@dataclass(frozen=True)
class Footprint:
    ram_bytes: int
    table_bytes: int
    operations: int  # in the code, as a measure of its size


def footprint(blueprint: Blueprint, block: int | None = None) -> Footprint:
    program = compile_stage(blueprint.recogniser(block), ENTRIES, [])

    def bytes_in(place: str) -> int:
        buffers = (buffer for buffer in program.buffers if buffer.place == place)
        return sum(len(buffer) * storage(buffer).bits // 8 for buffer in buffers)

    operations = sum(1 for function in program.functions for _ in ir.walk(function.body))
    texts = sum(len(word.encode()) + 3 for word in blueprint.words)
    return Footprint(bytes_in("ram"), bytes_in("flash") + texts, operations)
