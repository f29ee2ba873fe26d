"""The API, on the unix port."""

import io

import numpy as np
import pytest
import soundfile
import soxr

from microear import audio
from microear.errors import MicroearError
from tests.device_avr.support import SPOKEN

pytestmark = pytest.mark.usefixtures("host_trace")


def test_for_gives_the_words_and_their_scores(on_unix, host_trace):
    script = "ear = Ear(Player())\nprint([(word, ear.score) for word in ear])"
    scores = [row[3] for row in host_trace.events.tolist() if row[2] == 0]
    assert on_unix(script) == [list(zip(SPOKEN, scores, strict=True))]


def test_a_poll_returns_even_when_samples_never_run_out(on_unix):
    assert on_unix("ear = Ear(Player())\nprint((ear.poll(), ear.microphone.played))") == [(None, 8)]


def test_other_tasks_run_during_async_for(on_unix):
    script = """
import asyncio
turns = 0
async def other():
    global turns
    while True:
        turns += 1
        await asyncio.sleep_ms(0)
async def main():
    asyncio.create_task(other())
    async for word in Ear(Player()):
        print((word, turns))
asyncio.run(main())
"""
    words, turns = zip(*on_unix(script), strict=True)
    assert list(words) == SPOKEN
    assert 0 < turns[0] < turns[1] < turns[2]


@pytest.mark.parametrize(
    "loop",
    [
        "def main():\n while not ear.microphone.ended: note(ear.poll())\nrun = main",
        "def main():\n for word in ear: note(word)\nrun = main",
        "async def main():\n async for word in ear: note(word)\nrun = lambda: asyncio.run(main())",
    ],
)
def test_listening_allocates_nothing(on_unix, loop):
    script = f"""
import asyncio, micropython
ear = Ear(Player())
heard = [0]
def note(word):
    if word:
        heard[0] += 1
        if heard[0] == 1:
            micropython.heap_lock()
        if heard[0] == 3:
            micropython.heap_unlock()
{loop}
run()
print(heard)
"""
    assert on_unix(script) == [[3]]


def test_words_can_be_left_out_and_rejections_have_reasons(on_unix):
    script = f"""
ear = Ear(Player(), on_rejection=lambda *why: print(why))
ear.listen_for({SPOKEN[0]!r}, {SPOKEN[2]!r})
print(list(ear))
ear = Ear(Player())
ear.listen_for()
print(list(ear))
"""
    *rejections, narrowed, restored = on_unix(script)
    assert (SPOKEN[1], "not active") in rejections
    assert (narrowed, restored) == ([SPOKEN[0], SPOKEN[2]], SPOKEN)


@pytest.mark.parametrize(
    ("call", "message"),
    [("listen_for('ten')", "ten is not a word"), ("set_sensitivity(101)", "0 to 100")],
)
def test_mistakes_are_explained(on_unix, call, message):
    with pytest.raises(MicroearError, match=f"ValueError: .*{message}"):
        on_unix(f"Ear(Player()).{call}")


def test_reset_forgets_a_word_that_was_not_yet_answered(on_unix, host_trace):
    answered = 160 * int(host_trace.events[host_trace.events[:, 2] == 0][0, 0])
    script = f"""
for resets in False, True:
    ear = Ear(Player(0, {answered}))
    list(ear)
    if resets:
        ear.reset()
    ear.microphone = Player({answered}, {answered} + 1600)
    print(list(ear))
"""
    assert on_unix(script) == [SPOKEN[:1], []]


def wav(sound, rate=8000, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, sound, rate, subtype, format="WAV")
    return file.getvalue()


@pytest.mark.parametrize(("rate", "gain_db"), [(8000, 0), (16_000, 0), (8000, 36)])
def test_a_file_is_a_microphone(on_unix, speech, host_trace, rate, gain_db):
    last_end = 160 * int(host_trace.events[-1, 0] - host_trace.events[-1, 5] + 2)
    sound = audio.from_samples(speech[:last_end])
    sound = soxr.resample(sound - sound.mean(), 8000, rate) / 2 ** (gain_db / 6) + 0.1
    script = (
        "from microear.wav import FileMicrophone\n"
        f"print(list(Ear(FileMicrophone('a.wav', {gain_db}))))"
    )
    assert on_unix(script, {"a.wav": wav(sound, rate)}) == [SPOKEN]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"RIFF",
        wav(np.zeros((9, 2))),
        wav(np.zeros(9), 44_100),
        wav(np.zeros(9), 8000, "FLOAT"),
    ],
    ids=["empty", "cut", "stereo", "fast", "float"],
)
def test_a_file_of_another_format_is_named(on_unix, content):
    with pytest.raises(MicroearError, match=r"a\.wav must be a 16-bit mono WAV at 8000 or 16000"):
        on_unix("from microear.wav import FileMicrophone as F\nF('a.wav')", {"a.wav": content})
