import pytest
from hypothesis import given
from hypothesis import strategies as st

from docflow.reading.terminal import Terminal
from tests.support.reading import read


@pytest.mark.parametrize(
    ("saved", "shown"),
    [
        ("\x1b[?25l\x1b[1;38;5;9mPASS\x1b(B\x1b[m all\x1b[?25h", "PASS all"),
        ("\x1b[38;2;8;9;9mgrün\x1b(B\x1b[m \x1b[4:3mwavy\x1b[2 q\x1b=", "grün wavy"),
        ("\x1b]0;ada@mill: ~\aready", "ready"),
        ("\x1b]8;;https://example.com\x1b\\the map\x1b]8;;\x1b\\ here", "the map here"),
        ("\x1bPq#0;2;0;0;0\x1b\\after", "after"),
        ("\x1b]0;never closed\nnext", "next"),
        ("\x1b(0lqk\x1b(B lqk", "┌─┐ lqk"),
        ("cut \x1b[3", "cut"),
        ("N\bNO\bO _\bt_\bi_\bd_\be a\b_b\b_ x\bx_\b_y\by", "NO tide ab x_y"),
        ("+\bo item", "item"),
        ("$ lz\b \bs", "$ ls"),
        ("$ rm -rf a\x1b[5D\x1b[4P", "$ rm a"),
        ("$ cat b\b\x1b[2@a \n", "$ cat a b"),
        ("a\x1b[3Cb\x1b[10Gc", "a   b    c"),
        ("not yet\r\x1b[Kdone\n", "done"),
        ("not yet\x1b[2K\x1b[1Gdone\n", "done"),
        ("a: waiting\nb: waiting\n\x1b[2A\x1b[2Ka: done\n\x1b[2Kb: done\n", "a: done\nb: done"),
        ("one\ntwo\n\x1b[1F\x1b[Jthree", "one\nthree"),
        ("before\x1b[H\x1b[2Jafter\x1b[5;1Hx\x1b[5;4Hy", "before\nafter\nx  y"),
        ("Load \x1b7wait\x1b8done", "Load done"),
        ("Start\nGet  10%\rGet  60%\rGet 100%\nEnd", "Start\nGet 100%\nEnd"),
        ("\rFile 1/3\rFile 2/3\rFile 3/3\r\nEnd", "File 3/3\nEnd"),
        ("may \x1b[9mnot\x1b[29m keep", "may ~~not~~ keep"),
    ],
)
def test_a_log_reads_as_the_terminal_showed_it(saved, shown):
    reading = read("a.log", saved)

    assert (reading.text, reading.notices) == (shown, [])


@pytest.mark.parametrize(
    "text",
    [
        "Oak 10%\rAsh 20%\rElm 70%\r",
        "Oak 10%\rAsh 20%\rElm 70%\n",
        "Do not\rswim here\nat night\r\nor by day",
        "1/2/99 paid\r2/2/99 owed\nend",
        "Windows\r\r\ntwice over",
    ],
)
def test_a_return_that_ends_a_line_overwrites_nothing(text):
    assert read("a.txt", text).text.splitlines() == list(filter(None, text.splitlines()))


def test_concealed_text_is_left_out_with_a_warning_unless_it_is_asked_for():
    log = "Code:\x1b[8m4410\x1b[0m\nset"

    reading, kept = read("a.log", log), read("a.log", log, hidden="keep")

    assert (reading.text, [n.code for n in reading.notices]) == ("Code:\nset", ["hidden-text"])
    assert (kept.text, kept.notices) == ("Code:4410\nset", [])


def test_a_long_log_keeps_the_lines_that_scrolled_away():
    log = "".join(f"\x1b[32m{number}\x1b[m\n" for number in range(1000))

    assert read("a.log", log).text.split() == list(map(str, range(1000)))


@given(st.lists(st.sampled_from([*"\x1b\b\r\n\a]a;9", "\x1b[", "999", *"ABCDEFGHJKPX@mu"])))
def test_no_sequence_makes_the_text_grow_without_bound(parts):
    text = "".join(parts)

    assert len(Terminal().show(text)) <= 100 * len(text)
