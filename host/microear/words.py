"""What a word may be."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from microear.errors import MicroearError
from microear.tables import read_text

MAX_WORDS = 250
MAX_WORD_BYTES = 96


def clean_word(text: str, where: object) -> str:
    """One spelling for text that looks the same: macOS decomposes the accents in file names."""
    word = unicodedata.normalize("NFC", text).strip()
    if not word:
        raise MicroearError(f"{where}: a word is empty. Give it a name.")
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in word):
        raise MicroearError(
            f"{where}: the word {word!r} holds a control character or is not UTF-8. Rename it."
        )
    if len(word.encode()) > MAX_WORD_BYTES:
        raise MicroearError(
            f"{where}: the word {word[:24]!r}... is over the limit of {MAX_WORD_BYTES} bytes. "
            "Shorten it."
        )
    return word


def check_word_count(count: int, where: object) -> None:
    if count > MAX_WORDS:
        raise MicroearError(f"{where} has {count} words; the limit is {MAX_WORDS}. Use fewer.")


def clean_words(texts: Iterable[str], where: object) -> list[str]:
    """A typed list, in order, less its blank lines and repeats."""
    words = list(dict.fromkeys(clean_word(text, where) for text in texts if text.strip()))
    check_word_count(len(words), where)
    return words


def read_words(path: Path) -> list[str]:
    """A word list: one word or phrase on each line."""
    words = clean_words(read_text(path).split("\n"), path)
    if not words:
        raise MicroearError(f"{path} holds no words. Write one on each line.")
    return words
