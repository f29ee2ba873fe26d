"""Running an image: Thumb and RV32 in unicorn, Xtensa under qemu-user."""

import re
import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from microear.errors import MicroearError
from microear.tools.cache import require
from microear.tools.machine.image import BASE, Image

Route = list[tuple[int, int]]  # each straight run of code that was executed: address, instructions
STACK_BYTES = 1 << 16
XTENSA_MACHINE = 94


def require_processor(arch: str) -> str | None:
    if arch != "xtensawin":
        return None
    return require(
        "qemu-xtensa",
        "It runs the ESP32's machine code, on Linux or WSL: sudo apt install qemu-user. "
        "The target esp32c3 runs the same source, and needs nothing more.",
    )


def execute(image: Image, traced: bool = False) -> tuple[bytes, Route]:
    """The image's results, and when `traced` the path that it took."""
    qemu = require_processor(image.arch)
    return _in_qemu(qemu, image, traced) if qemu else _in_unicorn(image, traced)


def _in_unicorn(image: Image, traced: bool) -> tuple[bytes, Route]:
    import unicorn
    from unicorn import arm_const as arm
    from unicorn import riscv_const as riscv

    thumb = image.arch.startswith("arm")
    if thumb:
        cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        registers = arm.UC_ARM_REG_R0, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR
    else:
        cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        registers = riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA
    end = BASE - STACK_BYTES
    cpu.mem_map(end, STACK_BYTES + len(image.memory) + -len(image.memory) % 4096)
    cpu.mem_write(BASE, bytes(image.memory))
    for register, value in zip(registers, (image.drive, BASE - 16, end | thumb), strict=True):
        cpu.reg_write(register, value)

    @cache
    def run_of(address: int, size: int) -> tuple[int, int]:
        at, count = address - BASE, 0
        while at < address - BASE + size:
            wide = image.memory[at + 1] >= 0xE8 if thumb else image.memory[at] & 3 == 3
            at, count = at + (4 if wide else 2), count + 1
        return address, count

    path: Route = []
    if traced:
        cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _, at, size, __: path.append(run_of(at, size)))
    try:
        cpu.emu_start(image.functions["drive"].start | thumb, end)
    except unicorn.UcError as error:
        raise MicroearError(f"The {image.arch} code crashed: {error}.") from error
    return bytes(cpu.mem_read(image.results.start, len(image.results))), path


def _elf(image: Image) -> bytes:
    """One segment, readable, writable and executable."""
    offset, size = 4096, len(image.memory)
    identity = b"\x7fELF\x01\x01\x01".ljust(16, b"\0")
    entry = image.runtime["start"].start
    header = struct.pack("<2H5I6H", 2, XTENSA_MACHINE, 1, entry, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    segment = struct.pack("<8I", 1, offset, BASE, BASE, size, size, 7, 4096)
    return (identity + header + segment).ljust(offset, b"\0") + image.memory


def _in_qemu(qemu: str, image: Image, traced: bool) -> tuple[bytes, Route]:
    with tempfile.TemporaryDirectory(prefix="microear-") as folder:
        program, log = Path(folder, "program"), Path(folder, "log")
        program.write_bytes(_elf(image))
        program.chmod(0o700)
        options = ["-d", "in_asm,exec,nochain", "-D", str(log)] if traced else []
        result = subprocess.run([qemu, *options, program], capture_output=True, cwd=folder)
        if result.returncode or len(result.stdout) != len(image.results):
            raise MicroearError(f"The Xtensa code crashed: {result.stderr.decode().strip()}")
        return result.stdout, _logged_path(log.read_text("ascii")) if traced else []


def _logged_path(log: str) -> Route:
    """qemu lists a run's instructions when it translates it, and names the run each time after."""
    runs: dict[str, tuple[int, int]] = {}
    listed: list[str] = []
    path = []
    for address, run in re.findall(r"^(?:0x(\w+):|Trace \d+: (\w+))", log, re.MULTILINE):
        if address:
            listed.append(address)
            continue
        if listed:
            runs[run], listed = (int(listed[0], 16), len(listed)), []
        path.append(runs[run])
    return path
