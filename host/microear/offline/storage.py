"""Nested dictionaries of JSON and arrays, as safetensors files: loading one runs no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from microear import files
from microear.errors import MicroearError

KEY = "microear-offline"  # at the head of the file, where it marks the file as ours to replace
KIND = "offline model"


def check_destination(path: Path) -> None:
    files.check_replaceable(path, KEY.encode(), KIND)


def save(path: Path, tree: dict[str, Any]) -> None:
    arrays: dict[str, np.ndarray] = {}

    def refer(array: np.ndarray) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = np.array(array, order="C")
        return {"$array": name}

    text = json.dumps(tree, default=refer)
    files.write_output(path, safetensors.numpy.save(arrays, {KEY: text}), KEY.encode(), KIND)


def load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise MicroearError(f"{path} is not a file. Name a model that `train -o` wrote.")
    try:
        with safetensors.safe_open(path, "np") as file:
            return json.loads(
                file.metadata()[KEY],
                object_hook=lambda node: (
                    file.get_tensor(node["$array"]) if "$array" in node else node
                ),
            )
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise MicroearError(
            f"{path} is damaged or is not an {KIND}. Make one with `microear letters`, `speaker` "
            "or `transcribe train`."
        ) from error
