"""`async for word in ear`."""

import asyncio
import sys

if False:  # for type checkers
    from .ear import Ear


class _Awaited:
    def __init__(self, ear: "Ear") -> None:
        self._ear = ear

    async def __anext__(self) -> str:
        while not self._ear.microphone.ended:
            word = self._ear.poll()
            if word is not None:
                return word
            await asyncio.sleep(self._ear.wait_ms() / 1000)
        raise StopAsyncIteration


class _Resumed:
    """The same for MicroPython, where a coroutine for each word would come from the heap."""

    def __init__(self, ear: "Ear") -> None:
        self._ear = ear
        self._returns = {word: StopIteration(word) for word in ear.words}

    def __anext__(self) -> "_Resumed":
        return self

    def __iter__(self) -> "_Resumed":
        return self

    def __next__(self) -> None:
        if self._ear.microphone.ended:
            raise StopAsyncIteration
        word = self._ear.poll()
        if word is None:
            return next(asyncio.sleep_ms(self._ear.wait_ms()))  # type: ignore[attr-defined]
        returned = self._returns.get(word) or StopIteration(word)
        returned.__traceback__ = None
        raise returned


Words = _Resumed if sys.implementation.name == "micropython" else _Awaited
