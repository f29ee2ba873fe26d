"""Train the offline defaults on the public corpora and score them on the test splits.

    python benchmarks/offline.py DATA OUT [RUN ...] [--preset paper] [--epochs N]

Models are kept in OUT, and an interrupted run resumes.
"""

import argparse
import time
from pathlib import Path

import offline_manifests

from microear.offline import Noise, Settings, train

TASKS = {
    "e_set": "letters",
    "alphabet": "letters",
    "sessions": "speaker",
    "thirds": "speaker",
    "voices": "speaker",
    "phonemes": "speaker",
    "an4": "transcribe",
    "grid": "transcribe",
}


def measure(name: str, settings: Settings, data: Path, out: Path) -> None:
    training, test = offline_manifests.write(name, data, out)
    started = time.process_time()
    model = train(training, settings, out / f"{name}-{settings.preset}.model")
    print(f"{name}, {settings.preset}: trained in {time.process_time() - started:.0f} CPU s")
    print(f"  validation: {model.validation and model.validation.describe()}")
    every = model.settings.inputs
    singles = [(one,) for one in every] if len(every) > 1 and not settings.follows_paper else []
    for inputs in [*singles, every]:
        for noise in (None, Noise(0, data / "noise")) if "audio" in inputs else (None,):
            score = model.evaluate(test, inputs, noise).score
            print(
                f"  {'+'.join(inputs)}{' at 0 dB' if noise else ''}: {score.describe()}", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(TASKS))
    parser.add_argument("--preset", default="default")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--inputs", nargs="+", default=())
    parser.add_argument("--shuffle-labels", action="store_true")
    args = parser.parse_args()
    for name in args.runs or TASKS:
        settings = Settings(
            TASKS[name], args.preset, tuple(args.inputs), args.epochs, 0, args.shuffle_labels
        )
        measure(name, settings, args.data, args.out)
