"""The model file: one versioned, checksummed JSON document. Loading it runs no code."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from microear import files, pretrained
from microear.engine import compiled
from microear.errors import MicroearError
from microear.words import MAX_WORDS, clean_word
from microear_codegen.blueprint import Blueprint
from microear_codegen.design import MAX_BANDS, BankDesign, Biquad, Resonator
from microear_codegen.language import SpecError

FORMAT = "microear-model"
VERSION = 1
SIGNATURE = f'"{FORMAT}"'.encode()
MAX_BYTES = 16 << 20
SAMPLE_RATES = range(4000, 48_001)


@dataclass(frozen=True)
class Model:
    """`blueprint` decides every result; `info` holds what training had to say, as JSON values."""

    blueprint: Blueprint
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def words(self) -> tuple[str, ...]:
        return self.blueprint.words

    @property
    def kind(self) -> str:
        return self.blueprint.kind

    @property
    def sample_rate(self) -> int:
        return self.blueprint.bank.sample_rate

    @property
    def frame_seconds(self) -> float:
        return self.blueprint.bank.frame_samples / self.sample_rate

    def __repr__(self) -> str:
        return f"<Model {self.kind} {self.blueprint.fingerprint:08x}: {', '.join(self.words)}>"

    @staticmethod
    def check_destination(path: str | PathLike[str]) -> None:
        """Raise now if `save` would refuse this path."""
        files.check_replaceable(path, SIGNATURE, "model")

    def save(self, path: str | PathLike[str]) -> None:
        """Replaces an earlier model, and refuses to replace any other file."""
        body = json.loads(json.dumps({**asdict(self.blueprint), "info": self.info}))
        document = {"format": FORMAT, "version": VERSION, "sha256": checksum(body), **body}
        lines = [
            f'"{key}": {json.dumps(value, ensure_ascii=False, separators=(",", ":"))}'
            for key, value in document.items()
        ]
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        files.write_output(path, text.encode(errors="backslashreplace"), SIGNATURE, "model")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Model":
        """The name of a pretrained model stands for it, unless there is such a file."""
        if str(path) in pretrained.NAMES and not Path(path).is_file():
            path = pretrained.path_of(str(path))
        content = _read(Path(path))
        try:
            body = json.loads(content)
            _require(body.pop("format") == FORMAT, "its format is another")
            version = body.pop("version")
            if version > VERSION:
                raise MicroearError(
                    f"{path} is a version {version} model, and this microear reads version "
                    f"{VERSION}. Upgrade microear, or train the model again."
                )
            _require(version == VERSION, "its version is unknown")
            _require(body.pop("sha256") == checksum(body), "its checksum does not match")
            _require(isinstance(body["info"], dict), "its info is not an object")
            return cls(_blueprint(body), body["info"])
        except MicroearError:
            raise
        except Exception as error:  # whatever a crafted file makes the spec raise
            if isinstance(error, json.JSONDecodeError | UnicodeError):
                cause = "it is cut off or is not JSON"
            else:
                cause = str(error) if isinstance(error, SpecError) else "its parts do not fit"
            raise MicroearError(
                f"{path} is damaged: {cause}. Copy it again, or train the model again."
            ) from error


def as_model(model: Model | str | PathLike[str]) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def checksum(body: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that other line ends or indentation do no harm."""
    canonical = json.dumps(body, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _read(path: Path) -> bytes:
    remedy = f"Name a file that `microear train` wrote, or one of: {', '.join(pretrained.NAMES)}."
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise MicroearError(f"{path} {problem}. {remedy}")
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MicroearError(f"{path} cannot be read: {error.strerror}.") from error
    if SIGNATURE not in content:
        raise MicroearError(f"{path} is not a microear model. {remedy}")
    if len(content) > MAX_BYTES:
        raise MicroearError(f"{path} is over a model's limit of {MAX_BYTES >> 20} MB. {remedy}")
    return content


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise SpecError(fault)


def _only_integers(value: object) -> bool:
    """Parameters are printed into C and Python, so text must never get among them."""
    if isinstance(value, dict):
        return all(map(_only_integers, value.values()))
    if isinstance(value, list):
        return all(map(_only_integers, value))
    return isinstance(value, int) and -(2**31) <= value < 2**32


def _is_word(word: str) -> bool:
    try:
        return clean_word(word, "") == word
    except MicroearError:
        return False


def _blueprint(body: dict[str, Any]) -> Blueprint:
    words, bank, parameters = body["words"], body["bank"], body["parameters"]
    _require(isinstance(words, list) and all(map(_is_word, words)), "a word is not plain text")
    _require(len(set(words)) == len(words) <= MAX_WORDS, "words are repeated or too many")
    _require(_only_integers([bank, parameters]), "a parameter is not a 32-bit integer")
    _require(bank["sample_rate"] in SAMPLE_RATES, "its sample rate is out of range")
    _require(0 < len(bank["bands"]) <= MAX_BANDS, "its number of bands is out of range")
    shape = Biquad if body["kind"] == "classic" else Resonator
    design = BankDesign(**{**bank, "bands": tuple(shape(**band) for band in bank["bands"])})
    blueprint = Blueprint(body["kind"], tuple(words), design, parameters)
    compiled(blueprint)  # this proves every range and index; the engine then reuses the result
    return blueprint
