"""Time whole commands on this computer, and the studio's answers with 2,000 takes.

    python benchmarks/host_speed.py DATA

CPU time and peak memory come from `wait4`, so this runs on Linux and macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from microear import audio

COMMAND = [sys.executable, "-m", "microear"]
HOUR = 3600


def timed(label: str, *arguments: object) -> float:
    started = time.perf_counter()
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{label} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - started
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{label}: {cpu:.2f} s CPU, {wall:.2f} s in all, {megabytes:.0f} MB", flush=True)
    return cpu


def copy_takes(paths: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for path in paths:
        shutil.copy(path, folder)
    return folder


def write_speech(data: Path, path: Path, seconds: int, rate: int) -> Path:
    """Block by block: a child process starts with its parent's peak memory."""
    left = seconds * rate
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for source in audio.find_audio(data / "speech_long"):
            for block in audio.stream(source, rate):
                file.write(block[:left])
                left -= min(len(block), left)
                if not left:
                    return path
    raise SystemExit("speech_long is too short")


def time_commands(data: Path, scratch: Path) -> None:
    own = [data / "fsdd" / f"{d}_jackson_{n}.wav" for d in range(10) for n in range(5, 15)]
    model = scratch / "words.model"
    timed("--help", "--help")
    timed("train, 10 words of 10 takes", "train", copy_takes(own, scratch / "own"), "-o", model)
    timed("recognize, one take", "recognize", model, own[0])
    for name, seconds, rate in (
        ("short.wav", 60, 8000),
        ("8k.flac", HOUR, 8000),
        ("44k.wav", HOUR, 44100),
    ):
        path = write_speech(data, scratch / name, seconds, rate)
        cpu = timed(f"recognize, {seconds} s of {name}", "recognize", model, path)
        print(f"  {seconds / cpu:.0f} times real time")
        path.unlink()
    for board in ("nano", "pico"):
        timed(f"build, {board}", "build", model, "--board", board, "-o", scratch / board)


def time_studio(data: Path, scratch: Path) -> None:
    takes = [path for path in audio.find_audio(data / "fsdd") if "_theo_" not in path.name]
    folder = copy_takes([path for n, path in enumerate(takes) if n % 5], scratch / "studio")
    command = [*COMMAND, "studio", str(folder), "--no-browser"]
    times: dict[str, list[float]] = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        address = server.stdout.readline().strip()

        def ask(label: str, path: str, body: object = None) -> Any:
            content = None if body is None else json.dumps(body).encode()
            headers = {"Content-Type": "application/json"}
            started = time.perf_counter()
            request = urllib.request.Request(f"{address}api/{path}", content, headers)
            with urllib.request.urlopen(request) as response:
                answer = response.read()
            times.setdefault(label, []).append(1000 * (time.perf_counter() - started))
            return answer

        def settle(label: str) -> Any:
            while (state := json.loads(ask(label, "state")))["busy"]:
                time.sleep(0.3)
            if state["errors"]:
                raise SystemExit(state["errors"])
            return state

        try:
            settle("the whole grid, while starting")
            ask("settings", "settings", {"kind": "template"})
            ask("start training", "jobs/train", {})
            state = settle("the whole grid, while training")
            for take in state["takes"][::100]:
                ask("the whole grid", "state")
                ask("a take's details", f"takes/{take['id']}")
                ask("a take's audio", f"takes/{take['id']}/audio")
                ask("the filters' response", "response", {"bands": 8})
                ask("delete", "discard", {"ids": [take["id"]]})
                ask("undo", "undo", {})
                settle("the whole grid, after a change")
        finally:
            server.terminate()
    print(f"studio, {len(state['takes'])} takes: median and slowest answer")
    for label, values in times.items():
        print(f"  {label}: {np.median(values):.0f} and {max(values):.0f} ms, of {len(values)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("commands", "studio"))
    args = parser.parse_args()
    for name, measure in (("commands", time_commands), ("studio", time_studio)):
        if args.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                measure(args.data, Path(scratch))
