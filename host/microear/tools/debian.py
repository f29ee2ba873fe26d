"""Debian's MicroPython packages, fetched without root and without touching the system's lists."""

import os
import shutil
from pathlib import Path

from microear.errors import MissingToolError
from microear.tools.cache import require, run_tool

SUITE = "trixie"
MIRROR_VARIABLE = "MICROEAR_DEBIAN_MIRROR"


def mirror() -> str | None:
    """The Debian mirror that this machine is set up to use, if it has one."""
    if shutil.which("apt-get") is None:
        return None
    if named := os.environ.get(MIRROR_VARIABLE):
        return named
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    return next(iter(run_tool(query, "Reading apt's sources", MissingToolError).split()), None)


class PrivateApt:
    """apt with its own state under `folder`, looking at source and i386 packages of one suite."""

    def __init__(self, folder: Path, mirror: str) -> None:
        self.folder = folder
        state = folder / "apt"
        for name in ("lists/partial", "archives/partial", "none"):
            (state / name).mkdir(parents=True)
        (state / "status").touch()
        (state / "list").write_text(
            f"deb-src {mirror} {SUITE} main\ndeb [arch=i386] {mirror} {SUITE} main\n", "utf-8"
        )
        settings = {
            "Dir::Etc::SourceList": state / "list",
            "Dir::Etc::SourceParts": state / "none",
            "Dir::State::Lists": state / "lists",
            "Dir::State::Status": state / "status",
            "Dir::Cache": state,
            "APT::Architecture": "i386",
            "APT::Architectures::": "i386",
            "APT::Update::Error-Mode": "any",
            "Acquire::Languages": "none",
        }
        self.command = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        self._run("update")

    def _run(self, *arguments: str) -> None:
        doing = f"apt-get {arguments[0]} for Debian {SUITE} (needs the debian-archive-keyring)"
        run_tool([*self.command, *arguments], doing, MissingToolError, cwd=self.folder)

    def unpack_binary(self, package: str, destination: Path) -> None:
        """The package and all that it depends on, its C library included."""
        self._run("install", "-y", "--download-only", "--no-install-recommends", package)
        for archive in sorted((self.folder / "apt" / "archives").glob("*.deb")):
            run_tool(["dpkg-deb", "-x", archive, destination], f"Unpacking {archive.name}")

    def unpack_source(self, package: str) -> Path:
        require("dpkg-source", "Run: sudo apt install dpkg-dev")
        self._run("source", package)
        return next(path for path in self.folder.glob(f"{package}-*") if path.is_dir())
