"""The user's cache of tools that were fetched or built."""

import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from microear.errors import MicroearError, MissingToolError
from microear.progress import note


def cache_folder() -> Path:
    return Path(os.environ.get("MICROEAR_CACHE") or user_cache_path("microear", appauthor=False))


def cached(name: str, doing: str, make: Callable[[Path], object]) -> Path:
    """The folder `name`, which `make` fills on first use. Put the version in the name."""
    folder = cache_folder() / name
    complete = folder / ".complete"
    if not complete.exists():
        from filelock import FileLock  # slow to import

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not complete.exists():
                note(f"{doing} (first use only)")
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                complete.touch()
    return folder


def require(program: str, remedy: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise MissingToolError(f"{program} is not installed. {remedy}")
    return path


def run_tool(
    command: Sequence[str | Path],
    doing: str,
    error: type[MicroearError] = MicroearError,
    **options: Any,
) -> str:
    """Run a program and return what it printed; on failure, raise with its last words."""
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", **options
    )
    if result.returncode:
        last_words = "\n".join((result.stderr or result.stdout).strip().splitlines()[-12:])
        raise error(f"{doing} failed:\n{last_words}")
    return result.stdout


def npm_packages(*packages: str) -> Path:
    """A folder whose `node_modules` holds these `name@version` packages."""

    def install(folder: Path) -> None:
        npm = require("npm", "Install Node.js from https://nodejs.org.")
        command = [
            npm,
            "install",
            "--prefix",
            str(folder),
            "--ignore-scripts",
            "--no-audit",
            *packages,
        ]
        run_tool(command, f"Installing {' '.join(packages)}", MissingToolError)

    return cached("npm-" + "-".join(packages), f"Fetching {' '.join(packages)}", install)
