import pytest

from tests.support.reading import read


def vtt(*cues):
    """Return the texts of a WebVTT file of cues, each a start, an end and a text."""
    blocks = (
        f"id\n00:{start:06.3f} --> 00:{end:06.3f} line:0\n{text}" for start, end, text in cues
    )
    return read("a.vtt", "WEBVTT\n\n" + "\n\nNOTE a remark\n\n".join(blocks)).texts


def test_cues_are_joined_into_sentences_under_their_speakers():
    assert vtt(
        (0, 1, "<v.loud Ann>The tide\n<i>turns</i>"),
        (1, 2, "<v Ann>at <00:01.500>four &amp; 5 &lt; 6.</v><v Bo>Good"),
        (2, 3, "- Really?\n- Yes."),
    ) == ["Ann: The tide turns at four & 5 < 6.", "Bo: Good", "- Really?", "- Yes."]


@pytest.mark.parametrize(
    "cues",
    [
        [(0, 1, " \nthe tide"), (1, 1.01, "the tide\n "), (1.01, 2, "the tide\nturns at four")],
        [(0, 1, "the\ntide"), (1, 2, "the\ntide\nturns"), (2, 3, "tide\nturns\nat four")],
        [(0, 1, "the tide"), (1, 2, "the tide turns"), (2, 3, "the tide turns at four")],
    ],
)
def test_rolling_captions_give_each_word_once(cues):
    assert vtt(*cues) == ["the tide turns at four"]


def test_words_that_are_said_twice_are_given_twice():
    assert vtt((0, 1, "No."), (1, 2, "No."), (5, 6, "No.\nNever.")) == ["No.", "No.", "No. Never."]
    assert vtt((0, 1, "No."), (1, 2, "No. Never.")) == ["No.", "No. Never."]


def test_subrip_loses_its_numbers_and_tags_but_no_spoken_number():
    srt = (
        '1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}<font size="9">Count to</font>\r\n3\r\n\r\n'
        "2\r\n00:00:03,000 --> 00:00:04,000\r\nif a <b, <s>not</s>\r\n\r\nc.\r\n\r\n"
        "3\r\n00:00:05,000 --> 00:00:06,000\r\n42\r\n"
    )

    assert read("a.srt", srt).texts == ["Count to 3 if a <b, ~~not~~ c.", "42"]


def test_substation_gives_its_dialogue_in_the_order_of_time():
    ass = r"""[Script Info]
[V4+ Styles]
Format: Name, Fontname
[Events]
Format: Layer, Start, End, Style, Name, Text
Dialogue: 0,0:00:05.00,0:00:06.00,Default,Bo,Do {\s1}not{\s0} go.
Comment: 0,0:00:01.00,0:00:02.00,Default,,a remark
Dialogue: 0,0:00:01.00,0:00:02.00,Default,Ann,{\i1}Salt,\Nrope{a remark}\hand tar.
Dialogue: 1,0:00:01.00,0:00:02.00,Default,Ann,{\blur2}Salt,\Nrope and tar.
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,{\p1}m 0 0 l 9 9{\p0}
"""

    assert read("a.ass", ass).texts == ["Ann: Salt, rope and tar.", "Bo: Do ~~not~~ go."]


def test_a_file_with_no_cues_is_read_as_text():
    reading = read("a.srt", "Just a note")

    assert (reading.text, reading.notices[0].code) == ("Just a note", "read-as-text")


def test_subrip_loses_its_tags_and_hard_spaces_but_no_word():
    cue = r"{y:i}<blink>Go</blink>\hto\N<x id=1> C:\home <laughs> now."
    reading = read("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n")
    assert reading.texts == [r"Go to C:\home <laughs> now."]
