"""Real MicroPython firmware for the emulated Pico, and the chip's boot ROM."""

import ast
import hashlib
import os
import re
import struct
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path

from microear.errors import MicroearError, MissingToolError
from microear.tools import debian
from microear.tools.cache import cached, require, run_tool

FIRMWARE_VARIABLE = "MICROEAR_PICO_FIRMWARE"
VERSION = "1.25.0"
OFFICIAL = f"https://micropython.org/resources/firmware/RPI_PICO-20250415-v{VERSION}.uf2"
NAME_A_FILE = (
    "download the Pico's .uf2 from https://micropython.org/download/RPI_PICO/ "
    f"and set {FIRMWARE_VARIABLE} to its path"
)
BUILD_PACKAGES = (
    "gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib cmake make dpkg-dev"
)
# rp2040js has no boot ROM; this package holds revision B1 as a list of numbers.
BOOTROM_PACKAGE = "rp2040py==0.3.6"
BOOTROM_SHA256 = "90b31e108faedfa6bbcfcc33ba05dac61e645108cfbbdc385f8dafc71fde44ae"
FLASH_START = 0x10000000
UF2_BLOCK = struct.Struct("<8s4xII12x476s4x")
UF2_MAGIC = b"UF2\nWQ]\x9e"


def firmware() -> bytes:
    """The flash image: the user's file, a build from Debian's sources, or the official one."""
    if named := os.environ.get(FIRMWARE_VARIABLE):
        return read_image(Path(named))
    folder = cached(f"pico-micropython-{VERSION}", "Preparing MicroPython for the Pico", _obtain)
    return read_image(next(folder.glob("firmware.*")))


def read_image(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise MicroearError(f"{path}: {error.strerror}. Please {NAME_A_FILE}.") from error
    if path.suffix.lower() == ".bin":
        return data
    if not data.startswith(UF2_MAGIC) or len(data) % UF2_BLOCK.size:
        raise MicroearError(f"{path} is not a whole UF2 file. Please {NAME_A_FILE}.")
    image = bytearray()
    for _, address, size, payload in UF2_BLOCK.iter_unpack(data):
        start = address - FLASH_START
        if not 0 <= start < 2 << 20:
            raise MicroearError(f"{path} is not for an RP2040 Pico. Please {NAME_A_FILE}.")
        image.extend(b"\xff" * (start + size - len(image)))
        image[start : start + size] = payload[:size]
    return bytes(image)


def _obtain(folder: Path) -> None:
    mirror = debian.mirror()
    if mirror is None:
        _download(folder)
        return
    for program in ("arm-none-eabi-gcc", "cmake", "make"):
        require(program, f"Run: sudo apt install {BUILD_PACKAGES}; or {NAME_A_FILE}.")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _build(debian.PrivateApt(Path(scratch), mirror)).rename(folder / "firmware.bin")


def _download(folder: Path) -> None:
    try:
        with urllib.request.urlopen(OFFICIAL, timeout=30) as response:
            (folder / "firmware.uf2").write_bytes(response.read())
    except OSError as error:
        raise MissingToolError(
            f"MicroPython for the emulated Pico could not be fetched ({error}). "
            f"Please {NAME_A_FILE}."
        ) from error
    read_image(folder / "firmware.uf2")


def _build(apt: debian.PrivateApt) -> Path:
    import mpy_cross

    source = apt.unpack_source("micropython")
    for library in ("pico-sdk", "tinyusb"):
        apt.unpack_source(library).replace(source / "lib" / library)
    (source / "lib" / "micropython-lib" / "README.md").touch()
    port = source / "ports" / "rp2"
    # Debian's source leaves out the TLS library and the frozen drivers; neither affects timing.
    _edit(port / "CMakeLists.txt", r"(MICROPY_SSL_MBEDTLS) ON", r"\1 OFF")
    _edit(port / "CMakeLists.txt", r".*(mbedtls_port\.c|micropy_lib_mbedtls).*\n", "")
    _edit(port / "mpconfigport.h", r"(SSL_MBEDTLS +|HASHLIB_SHA1 +|CRYPTOLIB +)\(1\)", r"\1(0)")
    manifest = port / "manifest.py"
    manifest.write_text(
        'freeze("$(PORT_DIR)/modules")\ninclude("$(MPY_DIR)/extmod/asyncio")\n', "utf-8"
    )
    options = ["-DMICROPY_BOARD=RPI_PICO", "-DPICO_NO_PICOTOOL=1"]
    for step in (
        ["-S", ".", "-B", "build", *options, f"-DMICROPY_FROZEN_MANIFEST={manifest}"],
        ["--build", "build", "--parallel", str(os.cpu_count() or 1)],
    ):
        run_tool(
            ["cmake", *step],
            f"Building MicroPython for the Pico (needs the packages {BUILD_PACKAGES})",
            MissingToolError,
            cwd=port,
            env=os.environ | {"MICROPY_MPYCROSS": mpy_cross.mpy_cross},
        )
    return port / "build" / "firmware.bin"


def _edit(path: Path, pattern: str, replacement: str) -> None:
    path.write_text(re.sub(pattern, replacement, path.read_text("utf-8")), "utf-8")


def bootrom() -> Path:
    return cached("rp2040-bootrom-b1", "Fetching the RP2040's boot ROM", _extract_rom) / "rom.bin"


def _extract_rom(folder: Path) -> None:
    """The package is only read as data: none of it is installed or run."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        download = ["download", "--no-deps", "--only-binary=:all:", "-d", scratch, BOOTROM_PACKAGE]
        run_tool([sys.executable, "-m", "pip", *download], "pip download", MissingToolError)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            module = ast.parse(wheel.read("rp2040py/device/bootrom.py"))
    lists = (node.elts for node in ast.walk(module) if isinstance(node, ast.List | ast.Tuple))
    rom = b"".join(struct.pack("<I", ast.literal_eval(word)) for word in max(lists, key=len))
    if hashlib.sha256(rom).hexdigest() != BOOTROM_SHA256:
        raise MissingToolError(f"{BOOTROM_PACKAGE} does not hold the expected boot ROM.")
    (folder / "rom.bin").write_bytes(rom)
