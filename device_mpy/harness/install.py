"""What `deploy` asks a MicroPython board to do. It is run from RAM, and not installed."""

import binascii
import hashlib
import io
import os

import deflate


def digest(path: str) -> "str | None":
    """None when there is no such file."""
    try:
        with open(path, "rb") as file:
            total = hashlib.sha256()
            while chunk := file.read(512):
                total.update(chunk)
    except OSError:
        return None
    return binascii.hexlify(total.digest()).decode()


def text_of(path: str) -> str:
    if digest(path) is None:
        return ""
    with open(path) as file:
        return file.read()


def make_folders(path: str) -> None:
    for end, character in enumerate(path):
        if character == "/" and end:
            try:
                os.mkdir(path[:end])
            except OSError:
                pass


def unpacked(text: str) -> bytes:
    return deflate.DeflateIO(io.BytesIO(binascii.a2b_base64(text)), deflate.RAW, 12).read()


def set_aside(path: str) -> str:
    kept = path + ".bak"
    while digest(kept):
        kept += ".bak"
    os.rename(path, kept)
    return kept
