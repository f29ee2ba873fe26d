"""What every kind of recogniser reports, and how."""

from microear_codegen.language import I16, Array, Memory, Stage

# Bits of the status that `step` returns.
FRAME_READY = 1
EVENT_READY = 2

# The fields of an event. Times count frames back from the present one, so that nothing wraps.
EVENT_FIELDS = ("word", "reason", "score", "start_ago", "end_ago")
WORD, REASON, SCORE, START_AGO, END_AGO = range(len(EVENT_FIELDS))
NO_WORD = -1

# An event's reason is an index here. Boards send the index, so new reasons go at the end.
REASONS = (
    "accepted",
    "no match",
    "ambiguous",
    "inside speech",
    "too quiet",
    "clipping",
    "not active",
    "no wake word",
    "take heard",
    "enrolled",
)
(
    ACCEPTED,
    NO_MATCH,
    AMBIGUOUS,
    INSIDE_SPEECH,
    TOO_QUIET,
    CLIPPING,
    NOT_ACTIVE,
    NO_WAKE_WORD,
    TAKE_HEARD,
    ENROLLED,
) = range(len(REASONS))


class Matcher(Stage):
    """Turns frames into events. `scores` holds one number a word; higher is closer."""

    def __init__(self, words: int) -> None:
        self.words = words
        self.scores = Array(I16, words)
        self.event = Array(I16, len(EVENT_FIELDS))
        # What generated code publishes under these names: arrays, and whole numbers.
        self.exports: dict[str, Memory] = {"scores": self.scores, "event": self.event}
        self.constants: dict[str, int] = {}

    def reset(self) -> None:
        raise NotImplementedError

    def advance(self, frame: Memory, meter: Memory) -> int:
        """Take one frame; return 1 when `event` was filled in."""
        raise NotImplementedError

    def set_active(self, word: int, active: int) -> None:
        raise NotImplementedError

    def set_sensitivity(self, sensitivity: int) -> None:
        """0 accepts least, 100 most; a model is calibrated for 50."""
        raise NotImplementedError

    def enrol(self, on: int) -> None:
        """Only a matcher with slots has anything to do."""
