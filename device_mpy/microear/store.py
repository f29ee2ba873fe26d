"""Bytes that survive a power cut: two files take turns, so the last whole one is never touched."""

from binascii import crc32
from struct import pack, unpack

_HEADER = "<II"  # the CRC of all that follows it, and how many saves there have been


class Store:
    def __init__(self, path: str) -> None:
        self._paths = path + ".0", path + ".1"
        self._saves = 0

    def load(self) -> bytes:
        """What the last complete `save` wrote."""
        latest = b""
        for path in self._paths:
            try:
                with open(path, "rb") as file:
                    header, content = file.read(8), file.read()
            except OSError:
                continue
            if len(header) == 8:
                crc, saves = unpack(_HEADER, header)
                if crc == crc32(content, crc32(header[4:])) and saves > self._saves:
                    self._saves, latest = saves, content
        return latest

    def require_writable(self) -> None:
        open(self._paths[~self._saves & 1], "ab").close()

    def save(self, content: bytes) -> None:
        saves = self._saves + 1
        with open(self._paths[saves & 1], "wb") as file:
            file.write(pack(_HEADER, crc32(content, crc32(pack("<I", saves))), saves))
            file.write(content)
        self._saves = saves
