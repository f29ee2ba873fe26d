"""Teaching a board words through its port, and reading them back into a model."""

import time
from collections.abc import Generator, Iterator

from microear.audio import AnyPath
from microear.errors import MicroearError
from microear.link import Link, LinkLostError
from microear.link.ports import find_port
from microear.live.board import messages
from microear.live.updates import NO_REFERENCE
from microear.model import Model, as_model
from microear.protocol import LONGEST_LABEL, Event, Hello, Request, Slot, Status
from microear.words import clean_word
from microear_codegen.spec.events import ENROLLED, REASONS, TAKE_HEARD

PATIENCE_SECONDS = 30  # for each take


def _slots(link: Link) -> list[Slot]:
    damaged = link.decoder.damaged
    ack, before = link.ask(Request.READ_SLOTS)
    if ack.refused:
        raise MicroearError(
            f"The model on {link.port} has no room for new words. Train it with --slots 5, "
            "and deploy it."
        )
    if link.decoder.damaged != damaged:
        raise LinkLostError(f"A message from {link.port} was damaged. Try again.")
    return list({slot.index: slot for slot in before if isinstance(slot, Slot)}.values())


def _contents(slots: list[Slot]) -> dict[str, bytes]:
    return {slot.word: slot.content for slot in slots if slot.content}


def _forget(link: Link, slots: list[Slot], word: str) -> None:
    for slot in slots:
        if slot.content and slot.word == word:
            link.ask(Request.FORGET, bytes([slot.index]))


def _takes(link: Link) -> Iterator[str]:
    deadline = time.monotonic() + PATIENCE_SECONDS * link.slowness
    for message in messages(link):
        if isinstance(message, Hello):
            raise LinkLostError(f"The {link.board} was reset before it stored the word. Try again.")
        if isinstance(message, Status) and not message.has_reference:
            raise MicroearError(NO_REFERENCE)
        if isinstance(message, Event) and message.reason == ENROLLED:
            return
        if isinstance(message, Event) and message.reason == TAKE_HEARD:
            deadline = time.monotonic() + PATIENCE_SECONDS * link.slowness
            yield f"Heard take {message.score}. Say it again."
        elif isinstance(message, Event) and 0 <= message.reason < len(REASONS):
            yield f"That did not count ({REASONS[message.reason]}). Say just the word, clearly."
        if time.monotonic() > deadline:
            raise MicroearError(
                f"No take was heard for {PATIENCE_SECONDS} s, so nothing was stored. "
                "`microear doctor` checks the microphone."
            )


def enrol(word: str, port: str | None = None) -> Generator[str, None, None]:
    """Teach the board a word from three takes. Yields what to tell the speaker.

    An enrolled word of the same name is forgotten only once the new one is stored.
    """
    word = clean_word(word, "The word")
    if (length := len(word.encode())) > LONGEST_LABEL:
        raise MicroearError(
            f'"{word}" takes {length} bytes, and a board keeps {LONGEST_LABEL}. Shorten its name.'
        )
    with Link(port or find_port()) as link:
        slots = _slots(link)
        if word in link.words[: len(link.words) - len(slots)]:
            raise MicroearError(f'The model on the board was trained with "{word}" already.')
        free = [slot.index for slot in slots if not slot.content]
        if not free:
            raise MicroearError(
                f"All {len(slots)} slots are in use: {', '.join(_contents(slots))}. "
                "Free one with: microear enrol --forget WORD"
            )
        if link.ask(Request.ENROL, bytes([free[0]]) + word.encode())[0].refused:
            raise MicroearError(f"The {link.board} refused to enrol. Deploy its model again.")
        try:
            yield f'Say "{word}" three times, with a pause after each.'
            yield from _takes(link)
        except BaseException:
            link.leave_listening()  # or it would learn whatever it heard next
            raise
        _forget(link, slots, word)


def enrolled_words(port: str | None = None) -> list[str | None]:
    """The word in each slot; None where it is free."""
    with Link(port or find_port()) as link:
        return [slot.word if slot.content else None for slot in _slots(link)]


def forget(word: str, port: str | None = None) -> None:
    word = clean_word(word, "The word")
    with Link(port or find_port()) as link:
        slots = _slots(link)
        if word not in _contents(slots):
            known = ", ".join(_contents(slots)) or "none"
            raise MicroearError(f'"{word}" is not enrolled on the board. These are: {known}.')
        _forget(link, slots, word)


def read_back(model: Model | AnyPath, port: str | None = None) -> Model:
    """The board's model with its enrolled words added, to deploy to other boards."""
    from microear.training.enrolled import fold_slots

    model = as_model(model)
    with Link(port or find_port(), model) as link:
        contents = _contents(_slots(link))
        if not contents:
            raise MicroearError(f"No word is enrolled on {link.port}. Run: microear enrol WORD")
    return fold_slots(model, contents)
