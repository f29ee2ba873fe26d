"""Manifests of the public corpora, split as docs/offline-results.md describes.

python benchmarks/offline_manifests.py DATA OUT
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

Rows = Iterator[tuple[str, dict[str, object]]]  # the split, and the row's cells
E_SET = tuple("BCDEGPTVZ")
UNSEEN_PHONEMES = ("k", "sh", "n", "trap")  # one each of the stops, fricatives, nasals and vowels


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def alphabet(data: Path) -> Rows:
    for row in _read(data / "letters/index.tsv"):
        audio = data / "letters" / row["path"]
        yield row["split"], {"audio": audio, "label": row["letter"], "group": row["speaker"]}


def e_set(data: Path) -> Rows:
    return ((split, cells) for split, cells in alphabet(data) if cells["label"] in E_SET)


def an4(data: Path) -> Rows:
    for split in ("train", "test"):
        for row in _read(data / f"an4/{split}.tsv"):
            audio = data / "an4" / row["path"]
            yield split, {"audio": audio, "label": row["transcript"], "group": row["speaker"]}


def grid(data: Path) -> Rows:
    rows = [row for row in _read(data / "grid/transcripts.tsv") if row["speaker"] == "s1"]
    for number, row in enumerate(rows, 1):
        clip = data / "grid" / row["file"]
        yield (
            "train" if number % 10 else "test",
            {"audio": clip, "video": clip, "label": row["text"]},
        )


def _eeg_trials(folder: Path) -> Iterator[tuple[dict[str, object], dict[str, str], float]]:
    """Each trial's cells, its event, and how far through its recording it lies."""
    for path in sorted(folder.rglob("*_eeg.edf")):
        events = _read(path.with_name(path.name.replace("_eeg.edf", "_events.tsv")))
        for index, event in enumerate(events):
            start = float(event["onset"])
            times = {"start": start, "end": start + float(event["duration"])}
            yield {"eeg": path, **times, "label": path.name[:6]}, event, index / len(events)


def sessions(data: Path) -> Rows:
    for cells, _, _ in _eeg_trials(data / "eeg_sessions"):
        yield "train" if "_ses-1_" in str(cells["eeg"]) else "test", cells


def thirds(data: Path) -> Rows:
    for cells, _, position in _eeg_trials(data / "eeg_speech"):
        if not 1 / 3 <= position < 2 / 3:
            yield "train" if position < 1 / 3 else "test", cells


def voices(data: Path) -> Rows:
    for cells, event, _ in _eeg_trials(data / "eeg_speech"):
        extra = {"audio": data / "eeg_speech" / event["audio"], "group": event["trial_type"]}
        yield "test" if event["trial_type"] in UNSEEN_PHONEMES else "train", cells | extra


def phonemes(data: Path) -> Rows:
    for cells, event, position in _eeg_trials(data / "eeg_speech"):
        yield "train" if position < 0.8 else "test", cells | {"label": event["trial_type"]}


SPLITS = {f.__name__: f for f in (alphabet, e_set, an4, grid, sessions, thirds, voices, phonemes)}


def write(name: str, data: Path, folder: Path) -> tuple[Path, Path]:
    """The training manifest and the test manifest."""
    rows = list(SPLITS[name](data.resolve()))
    folder.mkdir(parents=True, exist_ok=True)
    for wanted in ("train", "test"):
        with (folder / f"{name}-{wanted}.tsv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0][1]), delimiter="\t")
            writer.writeheader()
            writer.writerows(cells for split, cells in rows if split == wanted)
    return folder / f"{name}-train.tsv", folder / f"{name}-test.tsv"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    for name in SPLITS:
        print(*write(name, args.data, args.out))
