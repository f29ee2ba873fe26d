import re

from hypothesis import given
from hypothesis import strategies as st

from microear_codegen.names import c_string, identifiers


def test_identifiers_keep_what_can_be_read():
    words = ["zoom in", "šviesa", "开灯", "if", "3", 'a"b*/', "On", "on", "?"]
    expected = ["ZOOM_IN", "SVIESA", "U5F00_U706F", "IF", "3", "A_B", "ON", "ON_7", "SYMBOL"]
    assert identifiers(words) == expected


@given(st.lists(st.text("aA_ 1é开?"), unique=True))
def test_identifiers_are_legal_and_distinct(words):
    names = identifiers(words)
    assert len(set(names)) == len(words)
    assert all(re.fullmatch("[A-Z0-9_]+", name) for name in names)


@given(st.text())
def test_a_c_string_is_plain_and_loses_nothing(text):
    literal = c_string(text)
    assert literal.isprintable() and not set(literal) & set('"?')
    assert literal.encode("ascii").decode("unicode_escape").encode("latin-1") == text.encode()
