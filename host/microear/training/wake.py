"""The optional word that must come before the others."""

import unicodedata
from collections.abc import Sequence

from microear.errors import MicroearError
from microear_codegen.design import BankDesign
from microear_codegen.spec.events import NO_WORD

WAKE_SECONDS = 5.0
MAX_WAKE_SECONDS = 240


def policy_parameters(
    words: Sequence[str], bank: BankDesign, wake: str | None = None, seconds: float = WAKE_SECONDS
) -> dict[str, int]:
    """What `spec.policy.Policy` takes."""
    if not 0 < seconds <= MAX_WAKE_SECONDS:
        raise MicroearError(
            f"The wake word's window must be above 0 and at most {MAX_WAKE_SECONDS} s, "
            f"not {seconds:g}."
        )
    if wake is None:
        return {"wake": NO_WORD, "window": 0}
    wake = unicodedata.normalize("NFC", wake)
    if wake not in words:
        raise MicroearError(
            f"The wake word {wake!r} has no takes. Record some, or choose from: {', '.join(words)}."
        )
    frames = round(seconds * bank.sample_rate / bank.frame_samples)
    return {"wake": list(words).index(wake), "window": frames}
