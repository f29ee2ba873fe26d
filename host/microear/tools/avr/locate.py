"""Where avr-gcc, avrdude and the Arduino core are, wherever the user got them from."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from microear.errors import MissingToolError
from microear.tools.cache import cache_folder, cached, run_tool

REMEDY = 'Install the Arduino IDE with its "Arduino AVR Boards" package, or PlatformIO' + {
    "linux": ", or run: sudo apt install gcc-avr avr-libc avrdude arduino-core-avr",
    "darwin": ", or run: brew install osx-cross/avr/avr-gcc avrdude",
}.get(sys.platform, ".")
DEBIAN_CORE = "usr/share/arduino/hardware/arduino/avr"


@dataclass(frozen=True)
class Tool:
    """Patterns for the same file in each kind of installation."""

    title: str
    arduino: str  # under the Boards Manager's packages/arduino
    platformio: str  # under PlatformIO's packages
    classic_ide: str  # under the hardware folder of Arduino IDE 1
    debian: str
    debian_packages: tuple[str, ...]


GCC = Tool(
    "avr-gcc",
    "tools/avr-gcc/*/bin/avr-gcc",
    "toolchain-atmelavr*/bin/avr-gcc",
    "tools/avr/bin/avr-gcc",
    "usr/bin/avr-gcc",
    ("gcc-avr", "binutils-avr", "avr-libc"),
)
AVRDUDE = Tool(
    "avrdude",
    "tools/avrdude/*/bin/avrdude",
    "tool-avrdude*/**/avrdude",
    "tools/avr/bin/avrdude",
    "usr/bin/avrdude",
    ("avrdude",),
)
CORE = Tool(
    "The Arduino AVR core",
    "hardware/avr/*/boards.txt",
    "framework-arduino-avr/boards.txt",
    "arduino/avr/boards.txt",
    f"{DEBIAN_CORE}/boards.txt",
    ("arduino-core-avr",),
)


def _places(tool: Tool) -> list[tuple[Path, str]]:
    home = Path.home()
    managers = [
        os.environ.get("ARDUINO_DIRECTORIES_DATA") or home / ".arduino15",
        home / "Library/Arduino15",
        Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local") / "Arduino15",
        home / "Documents/ArduinoData",
        home / "snap/arduino/current/.arduino15",
    ]
    classic_ides = [
        Path(os.environ.get("PROGRAMFILES(X86)", "C:/Program Files (x86)")) / "Arduino",
        Path("/Applications/Arduino.app/Contents/Java"),
    ]
    platformio = Path(os.environ.get("PLATFORMIO_CORE_DIR") or home / ".platformio")
    return [
        *((Path(folder, "packages/arduino"), tool.arduino) for folder in managers),
        (platformio / "packages", tool.platformio),
        *((folder / "hardware", tool.classic_ide) for folder in classic_ides),
    ]


def installed_by_ide(tool: Tool) -> Path | None:
    """The newest copy in the first place that has one."""
    for folder, pattern in _places(tool):
        found = [path for end in ("", ".exe") for path in folder.glob(pattern + end)]
        if found := [path for path in found if path.is_file()]:
            return max(found, key=lambda path: [int(n) for n in re.findall(r"\d+", str(path))])
    return None


def _unpack_debian(tool: Tool, folder: Path) -> None:
    """Needs no root. Libraries that the system lacks come along; see `environment`."""
    doing = f"Fetching {tool.title}"
    plan = ["apt-get", "--simulate", "--no-install-recommends", "install", *tool.debian_packages]
    lacking = re.findall(r"^Inst (lib\S+)", run_tool(plan, doing, MissingToolError), re.MULTILINE)
    packages = [*tool.debian_packages, *(lacking if tool is not CORE else [])]
    run_tool(["apt-get", "download", *packages], doing, MissingToolError, cwd=folder)
    for package in folder.glob("*.deb"):
        run_tool(["dpkg-deb", "--extract", package, folder], doing, MissingToolError)
        package.unlink()


def _cache_name(tool: Tool) -> str:
    return f"debian-{tool.debian_packages[0]}"


def installed(tool: Tool) -> Path | None:
    """Looks everywhere, but fetches nothing."""
    if tool is not CORE and (on_path := shutil.which(tool.title)):
        return Path(on_path)
    if tool is CORE and (system := Path("/", tool.debian)).exists():
        return system
    fetched = cache_folder() / _cache_name(tool)
    return installed_by_ide(tool) or (
        fetched / tool.debian if (fetched / ".complete").exists() else None
    )


def locate(tool: Tool) -> Path:
    if found := installed(tool):
        return found
    missing = f"{tool.title} is not installed. {REMEDY}"
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise MissingToolError(missing)
    try:
        doing = f"Fetching {tool.title}"
        folder = cached(_cache_name(tool), doing, lambda into: _unpack_debian(tool, into))
    except MissingToolError as error:
        raise MissingToolError(f"{missing}\n{error}") from error
    return folder / tool.debian


def environment(program: Path) -> dict[str, str]:
    """Lets a program that was unpacked into the cache find the libraries unpacked with it."""
    variables = dict(os.environ, LC_ALL="C")
    root = program.parents[2] if len(program.parents) > 2 else program
    if (root / ".complete").exists():
        folders = [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, folders))
    return variables


def avrdude_command() -> list[str]:
    """The copies that IDEs bring cannot find their own configuration file."""
    program = locate(AVRDUDE)
    nearby = [program.parent, program.parent.parent / "etc", program.parent.parent]
    nearby.append(program.parent.parent.parent / "etc")
    files = [folder / "avrdude.conf" for folder in nearby if (folder / "avrdude.conf").is_file()]
    return [str(program), *(["-C", str(files[0])] if files else [])]


def arduino_core() -> Path:
    return locate(CORE).parent
