"""The listener."""

import microear_model as model

from . import wiring
from .clock import sleep_ms
from .microphone import Microphone

if False:  # for type checkers; a board has no `typing`
    from collections.abc import Callable
    from typing import Any

_ACCEPTED = model.REASONS.index("accepted")


class Ear:
    """Listens from the moment it is made. Use `poll()`, `for word in ear` or `async for`.

    `on_rejection(closest_word, reason)` is called for each sound that was not accepted.
    """

    _latest: "Ear | None" = None

    def __init__(
        self,
        microphone: "Microphone | None" = None,
        on_rejection: "Callable[[str | None, str], object] | None" = None,
    ) -> None:
        if Ear._latest:
            Ear._latest.pause()  # there is one recogniser, and it cannot hear two microphones
        Ear._latest = self
        self.microphone = microphone or wiring.microphone()
        # Storing an attribute for the first time allocates, so it is done before listening.
        self.microphone.overruns = self.microphone.wait_ms = 0
        self.on_rejection = on_rejection
        self.words = list(model.WORDS)
        self.word: "str | None" = None  # the latest accepted word
        self.score = 0
        self.listening = False
        self.resume()

    def poll(self) -> "str | None":
        """Work through the samples that have come, and return the word that they end, if any."""
        microphone = self.microphone
        if self.listening:
            for _ in range(microphone.backlog):
                block = microphone.read()
                if block is None:
                    return None
                if model.step(block) & model.EVENT_READY and self._judge():
                    return self.word
                if not self.listening:
                    break
            microphone.wait_ms = 0
        return None

    def _judge(self) -> bool:
        index = model.event[model.EVENT_WORD]
        reason = model.event[model.EVENT_REASON]
        word = self.words[index] if index >= 0 else None
        if reason == _ACCEPTED:
            self.word = word
            self.score = model.event[model.EVENT_SCORE]
        elif self.on_rejection:
            self.on_rejection(word, model.REASONS[reason])
        return reason == _ACCEPTED

    def wait_ms(self) -> int:
        """After `poll` gave nothing: how long there is nothing to do."""
        return self.microphone.wait_ms if self.listening else 20

    def level(self) -> int:
        """The swing of the latest frame: 0 from a dead microphone, 1023 when it clips."""
        return model.meter[1] - model.meter[0]

    def overruns(self) -> int:
        return self.microphone.overruns

    def listen_for(self, *words: str) -> None:
        """Accept only these words; with none given, all of them."""
        for word in words:
            if word not in self.words:
                raise ValueError(f"{word} is not a word of this model")
        for index, word in enumerate(self.words):
            model.set_active(index, int(not words or word in words))

    def set_sensitivity(self, sensitivity: int) -> None:
        """0 accepts least and 100 most; models are calibrated for 50."""
        if not 0 <= sensitivity <= 100:
            raise ValueError("sensitivity must be 0 to 100")
        model.set_sensitivity(sensitivity)

    def reset(self) -> None:
        """Forget all that was heard, and the samples that are waiting."""
        self.microphone.discard()
        model.reset()

    def pause(self) -> None:
        """Release the microphone's hardware until `resume`."""
        if self.listening:
            self.listening = False
            self.microphone.stop()

    def resume(self) -> None:
        if not self.listening:
            model.reset()
            self.microphone.start()
            self.listening = True

    def __enter__(self) -> "Ear":
        return self

    def __exit__(self, *exception: object) -> None:
        self.pause()

    def __iter__(self) -> "Ear":
        return self

    def __next__(self) -> str:
        while not self.microphone.ended:
            word = self.poll()
            if word is not None:
                return word
            sleep_ms(self.wait_ms())
        raise StopIteration

    def __aiter__(self) -> "Any":
        from .awaiting import Words

        return Words(self)
