"""Recording on a trigger: how often it gives the streaming recogniser's word, and how late.

python benchmarks/circuitpython.py DATA [--pdm]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from nano import own_voice_model, paths_of, words_a_second_apart

from microear import audio
from microear.boards import BOARDS
from microear.engine import Engine
from microear.evaluation.scoring import share
from microear.families import circuitpython
from microear.families.python_package import device_source
from microear.recognition import results
from microear.targets import open_target
from microear.tools import unix_micropython

WORD_STARTS = 2000  # in each clip
LISTEN = """
import json, microear_model as model
from microear import Ear
install(lambda asked: asked)
ear = Ear()
step, steps = model.step, [0]
def counted(block):
    steps[0] += 1
    return step(block)
model.step = counted
for start in range(0, len(DATA), {size}):
    play(DATA[start : start + {size}])
    ear.reset()
    steps[0], heard = 0, []
    try:
        for word in ear:
            heard.append([word, steps[0], Source.now - Source.begins])
    except EOFError:
        print(json.dumps(heard))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pdm", action="store_true", help="also through a PDM microphone")
    args = parser.parse_args()
    data = args.data
    model = own_voice_model(data)
    paths = paths_of(data, range(15, 35))
    clips = [words_a_second_apart([path]) for path in paths]
    cost = open_target("circuitpython", model).measure(clips[0])
    slowness = (cost.cpu_percent or 0) / 100
    filtering = (
        (cost.cycles_per_band_sample or 0)
        * len(model.blueprint.bank.bands)
        * model.sample_rate
        / (cost.clock_hz or 1)
    )
    print(f"A second of audio takes {slowness:.1f} s, of which {filtering:.1f} s is filtering.")
    print(f"Blinka: {open_target('blinka', model).measure(np.concatenate(clips[:10]))}")

    engine = Engine(model.blueprint)
    streamed = [[r.word for r in results(model, engine.run(clip)) if r.word] for clip in clips]
    script = device_source("harness/stand_in_audio.py") + LISTEN.format(size=clips[0].nbytes)
    for microphone in ("adc", "pdm")[: 1 + args.pdm]:
        files = circuitpython.library(model, BOARDS["circuitpython"], {"microphone": microphone})
        output = unix_micropython.run_script(script, files, np.concatenate(clips).tobytes())
        heard = [json.loads(line) for line in output.splitlines()]
        words = [[word for word, _, _ in answers] for answers in heard]
        same = sum(ours == theirs for ours, theirs in zip(words, streamed, strict=True))
        right, right_streamed = (
            sum(found == [path.name[0]] for found, path in zip(lists, paths, strict=True))
            for lists in (words, streamed)
        )
        delays = [
            (answers[0][2] - WORD_STARTS - len(audio.read(path))) / model.sample_rate
            + answers[0][1] * model.frame_seconds * slowness
            for answers, path in zip(heard, paths, strict=True)
            if answers
        ]
        print(
            f"{microphone}: the same words {share(same, len(paths))}; right "
            f"{share(right, len(paths))}, streaming {share(right_streamed, len(paths))}; delay "
            "{:.1f} s, 95th percentile {:.1f} s".format(*np.percentile(delays, [50, 95]))
        )


if __name__ == "__main__":
    main()
