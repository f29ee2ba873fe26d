"""One conversation with one board."""

import contextlib
import itertools
import struct
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from microear import protocol
from microear.errors import MicroearError
from microear.link.ports import is_socket, open_port, read_some
from microear.protocol import Ack, Hello, Message, Mode, Request, Word

if TYPE_CHECKING:
    from microear.model import Model

USUAL_BAUD, AVR_BAUD = 115_200, 250_000
GREETING_SECONDS = 8
ANSWER_SECONDS = 2
EMULATOR_SLOWNESS = 4  # an emulated board may run well behind the clock
REDEPLOY = "Run: microear deploy MODEL --board BOARD"


class LinkLostError(MicroearError):
    """The board was unplugged, or has stopped answering."""


class Link:
    """Opens the port and greets the board. Given a model, it makes sure that the board holds it."""

    hello: Hello
    words: tuple[str, ...]  # by index; an empty slot has no text

    def __init__(
        self, port: str, model: "Model | None" = None, patience: float = GREETING_SECONDS
    ) -> None:
        self.port = port
        self.decoder = protocol.Decoder()
        self.slowness = EMULATOR_SLOWNESS if is_socket(port) else 1
        self._unread: list[Message] = []
        self._mode = Mode.LISTEN
        self._connection = open_port(port, USUAL_BAUD)
        try:
            self.greet(patience)
            self.require(model)
        except BaseException:
            self._connection.close()
            raise

    @property
    def board(self) -> str:
        return self.hello.name.decode(errors="replace")

    @property
    def vocabulary(self) -> str:
        return ", ".join(filter(None, self.words)) or "no words yet"

    @property
    def frame_seconds(self) -> float:
        return self.hello.frame_samples / self.hello.sample_rate

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LinkLostError(
                f"{self.port} was disconnected. Check the cable, and that no other program is "
                "using the port."
            ) from error

    def _send(self, request: int, payload: bytes = b"") -> None:
        with self._connected():
            self._connection.write(protocol.encode(request, payload))

    def read(self) -> list[Message]:
        """What has arrived, which may be nothing. Waits no more than a twentieth of a second."""
        messages, self._unread = self._unread, []
        with self._connected():
            return messages or self.decoder.feed(read_some(self._connection))

    def _await_ack(self, request: int, seconds: float) -> tuple[Ack | None, list[Message]]:
        """The acknowledgement, if it came in time, and all that came before it."""
        deadline = time.monotonic() + seconds
        before: list[Message] = []
        while time.monotonic() < deadline:
            messages = self.read()
            for index, message in enumerate(messages):
                if isinstance(message, Ack) and message.request == request:
                    self._unread = messages[index + 1 :]
                    return message, before
                before.append(message)
        return None, before

    def greet(self, patience: float = GREETING_SECONDS) -> None:
        deadline = time.monotonic() + patience * (2 if is_socket(self.port) else 1)
        bauds = itertools.cycle([AVR_BAUD, USUAL_BAUD])
        heard: list[Message] = []
        self._mode = Mode.LISTEN
        while time.monotonic() < deadline:
            # At the wrong rate a greeting could reach a Python board as Ctrl-C.
            if heard or self._connection.baudrate == USUAL_BAUD:
                self._send(Request.GREET)
            ack, messages = self._await_ack(Request.GREET, 0.6)
            heard += messages
            if self._take_greeting(heard) and ack:
                # A slow board may still be answering earlier greetings, which look like resets.
                self.ask(Request.RESET)
                return
            if not heard and not is_socket(self.port):
                with self._connected(), contextlib.suppress(ValueError):  # a driver may lack it
                    self._connection.baudrate = next(bauds)
        lines = self.decoder.chatter.decode("ascii", "replace").splitlines()
        readable = [line for line in lines if line.isascii() and line.isprintable()]
        printed = f" The last that it printed was {readable[-1][-200:]!r}." if readable else ""
        raise LinkLostError(
            f"Nothing on {self.port} answers as microear's firmware does.{printed} "
            f"If this is the right port, install the firmware. {REDEPLOY}"
        )

    def _take_greeting(self, messages: list[Message]) -> bool:
        hellos = [message for message in messages if isinstance(message, Hello)]
        if not hellos:
            return False
        self.hello = hello = hellos[-1]
        if hello.version != protocol.VERSION:
            age = "too old" if hello.version < protocol.VERSION else "too new"
            raise MicroearError(
                f"The firmware on {self.port} is {age}: it speaks protocol {hello.version}, and "
                f"this microear speaks {protocol.VERSION}. {REDEPLOY}"
            )
        if not (hello.sample_rate and hello.frame_samples and hello.chunk):
            raise MicroearError(f"The firmware on {self.port} reports a rate of 0. {REDEPLOY}")
        texts = {word.index: word.text for word in messages if isinstance(word, Word)}
        self.words = tuple(
            texts[index].decode(errors="replace") for index in range(hello.words) if index in texts
        )
        return len(self.words) == hello.words

    def require(self, model: "Model | None") -> None:
        if model and model.blueprint.fingerprint != self.hello.model_id:
            self.close()
            raise MicroearError(
                f"The {self.board} on {self.port} holds another model "
                f"({self.hello.model_id:08x}: {self.vocabulary}) than the one named "
                f"({model.blueprint.fingerprint:08x}). {REDEPLOY}"
            )

    def ask(self, request: int, payload: bytes = b"", tries: int = 3) -> tuple[Ack, list[Message]]:
        """Returns the acknowledgement and all that came before it."""
        messages: list[Message] = []
        for _ in range(tries):
            self._send(request, payload)
            ack, before = self._await_ack(request, ANSWER_SECONDS * self.slowness)
            messages += before
            if ack:
                return ack, messages
        raise LinkLostError(
            f"The {self.board} on {self.port} has stopped answering. Reset it, and try again."
        )

    def enter(self, mode: Mode, take: int = 0) -> bool:
        """Change mode, which also resets the recogniser. False if the board refuses."""
        ack, _ = self.ask(Request.MODE, struct.pack("<BH", mode, take))
        if not ack.refused:
            self._mode = mode
        return not ack.refused

    def set_sensitivity(self, sensitivity: int) -> None:
        if not 0 <= sensitivity <= 100:
            raise MicroearError(f"A board's sensitivity is 0 to 100, not {sensitivity}.")
        self.ask(Request.SET_SENSITIVITY, bytes([sensitivity]))

    def set_active(self, word: int, active: bool) -> None:
        self.ask(Request.SET_ACTIVE, bytes([word, active]))

    def leave_listening(self) -> None:
        """Ends any other mode or enrolment, if the board is still there."""
        with contextlib.suppress(LinkLostError):
            self.ask(Request.GREET, tries=1)
        self._mode = Mode.LISTEN

    def close(self) -> None:
        if self._mode != Mode.LISTEN:
            self.leave_listening()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def confirm(port: str, model: "Model", patience: float = 20) -> Hello:
    """After a deploy: make sure that the board has started, with this model."""
    with Link(port, model, patience) as link:
        return link.hello
