"""Train on synthesised takes of the ten digits alone, and score on every take of FSDD.

python benchmarks/synthesised.py DATA [--piper VOICE.onnx]... [--kind K]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from microear import Dataset, datasets, evaluate, train
from microear.demo import WORDS
from microear.recording.synthesis import synthesise

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--piper", type=Path, action="append", default=[])
    parser.add_argument("--kind", default="auto")
    args = parser.parse_args()
    names = list(WORDS)
    with tempfile.TemporaryDirectory() as folder:
        synthesise(folder, names, piper=args.piper)
        model = train(folder, args.kind)
    real = [replace(t, word=names[int(t.word)]) for t in datasets.load(args.data / "fsdd").takes]
    for sensitivity in (50, 100):
        found = evaluate(model, Dataset(real), sensitivity=sensitivity, conditions=False)
        closest, right, wrong = found.tally.shares()
        print(f"{model.kind} at {sensitivity}: closest {closest}, right {right}, wrong {wrong}")
