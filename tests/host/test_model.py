import copy
import json
import random

import pytest

from microear import MicroearError, Model, model
from microear.audio import to_samples
from microear.recognition import run_clips
from tests.host.support import spoken, write


@pytest.fixture
def path(demo_model, tmp_path):
    demo_model.save(tmp_path / "words.model")
    return tmp_path / "words.model"


def body_of(path):
    document = json.loads(path.read_bytes())
    return {key: document[key] for key in document.keys() - {"format", "version", "sha256"}}


def craft(path, body, version=model.VERSION):
    """A file whose checksum is right, whatever it holds."""
    head = {"format": model.FORMAT, "version": version, "sha256": model.checksum(body)}
    path.write_text(json.dumps(head | body))


def test_a_model_survives_saving_and_reformatting(demo_model, path):
    saved = path.read_bytes()
    text = json.dumps(json.loads(saved), indent=1).replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    loaded = Model.load(path)
    assert loaded.blueprint.fingerprint == demo_model.blueprint.fingerprint
    loaded.save(path)
    assert path.read_bytes() == saved


def test_saving_never_replaces_another_file(demo_model, tmp_path):
    before = write(tmp_path / "take.wav").read_bytes()
    with pytest.raises(MicroearError, match="is not a microear model, so it was left alone"):
        demo_model.save(tmp_path / "take.wav")
    assert (tmp_path / "take.wav").read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "is not a microear model"),
        (lambda content: content[:-200], "cut off"),
        (lambda content: content.replace(b'"seven"', b'"eleven"'), "checksum does not match"),
        (lambda content: content.replace(b'"version": 1', b'"version": 2'), "Upgrade microear"),
        (lambda content: b"[" * 100_000 + content, "is damaged"),
    ],
)
def test_a_damaged_file_gets_one_message(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(MicroearError, match=f"words.model.*{message}"):
        Model.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "os"},
        {"words": ["a\nb", *"bcdefghij"]},
        {"words": ["same"] * 10},
        {"words": ["too", "few"]},
        {"parameters": {}},
        {"parameters": {"means": "__import__('os')"}},
        {"bank": {"sample_rate": 8000, "frame_samples": 10**9, "bands": []}},
    ],
)
def test_a_crafted_file_is_refused(path, change):
    craft(path, body_of(path) | change)
    with pytest.raises(MicroearError, match="is damaged"):
        Model.load(path)


def test_any_altered_parameter_is_refused_or_runs(path):
    original, chance, refused = body_of(path), random.Random(0), 0
    for _ in range(12):
        body = copy.deepcopy(original)
        holder, key = body, chance.choice(["parameters", "parameters", "bank"])
        while isinstance(inner := holder[key], dict | list) and inner and chance.random() < 0.85:
            holder = inner
            key = chance.choice(list(inner if isinstance(inner, dict) else range(len(inner))))
        holder[key] = chance.choice([-1, 0, 70_000, 2**31 - 1, [], [1]])
        craft(path, body)
        try:
            run_clips(Model.load(path), [to_samples(spoken())])
        except MicroearError:
            refused += 1
    assert refused >= 4
