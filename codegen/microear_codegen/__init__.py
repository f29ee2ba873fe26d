"""The algorithm's spec, and the compiler that turns it into code for every target."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Listening on the host needs no templates, so the generator loads on first use."""
    if name == "generate":
        from microear_codegen.generator import generate

        return generate
    raise AttributeError(name)
