import struct

from hypothesis import given
from hypothesis import strategies as st

from microear.protocol import LONGEST_LINE, Decoder, Event, Request, Word, checksum, encode

EVENT = Event(2**32 - 1, -1, 3, -32768, 40, 9)
LINE = encode(0x03, struct.pack("<I5h", *EVENT.row))


def test_the_documented_checksum_and_greeting():
    assert checksum(b"123456789") == bytes([0xB1, 0x29])  # the standard's check value
    assert encode(Request.GREET) == b"~gVlg\n"


@given(st.binary(max_size=200), st.integers(0, 300))
def test_a_frame_is_found_after_any_chatter_and_across_any_cut(chatter, cut):
    stream, decoder = chatter + LINE.replace(b"\n", b"\r\n"), Decoder()
    assert (decoder.feed(stream[:cut]) + decoder.feed(stream[cut:]))[-1] == EVENT


def test_no_flipped_bit_gives_another_message_or_harms_the_next():
    for at in range(len(LINE)):
        for bit in range(8):
            damaged = LINE[:at] + bytes([LINE[at] ^ 1 << bit]) + LINE[at + 1 :]
            *first, last = Decoder().feed(damaged + encode(0x02, b"\0on"))
            assert first in ([], [EVENT])
            assert last == Word(0, b"on")


@given(st.integers(0, 0x11), st.binary(max_size=40))
def test_any_payload_is_parsed_or_counted_as_damaged(kind, payload):
    decoder = Decoder()
    assert len(decoder.feed(encode(kind, payload))) + decoder.damaged == 1


def test_a_line_without_end_takes_no_more_memory():
    decoder = Decoder()
    for _ in range(100):
        assert decoder.feed(b"x" * 10_000) == []
    assert len(decoder._line) <= LONGEST_LINE
    assert decoder.feed(LINE) == [EVENT]
