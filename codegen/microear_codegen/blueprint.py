"""All that the generator needs to know about a trained model."""

import importlib
import json
import zlib
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from microear_codegen.design import BankDesign
from microear_codegen.language import SpecError
from microear_codegen.spec.recogniser import Recogniser

KINDS = ("template", "net", "classic")


@dataclass(frozen=True)
class Blueprint:
    """`parameters` holds only integers, in lists and dicts; the kind's spec gives their meaning."""

    kind: str
    words: tuple[str, ...]
    bank: BankDesign
    parameters: dict[str, Any]

    @cached_property
    def fingerprint(self) -> int:
        """Boards report this, so that the host notices one that holds another model."""
        return zlib.crc32(json.dumps(vars(self), default=asdict, sort_keys=True).encode())

    def __hash__(self) -> int:
        return self.fingerprint

    def recogniser(self, block: int | None = None) -> Recogniser:
        """The spec, ready to run or compile. `block` trades RAM for speed and changes no result."""
        block = block or self.bank.frame_samples
        if block % 8 or self.bank.frame_samples % block:
            raise SpecError(f"a block must be a multiple of 8 that divides the frame, not {block}")
        if self.kind not in KINDS:
            raise SpecError(f"{self.kind!r} is not a kind of model")
        spec = importlib.import_module(f"microear_codegen.spec.{self.kind}")
        return spec.assemble(len(self.words), self.bank, self.parameters, block)
