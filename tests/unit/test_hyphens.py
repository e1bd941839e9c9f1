"""What becomes of a hyphen at a line's end."""

import pytest

from docflow.text.prose import join_lines


def joined(text, context=""):
    return join_lines(text.split("|"), context)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ("was in-|spected", "was inspected"),
        ("Septem-|ber", "September"),
        ("Schleu-|senwärter", "Schleusenwärter"),
        ("tow\xad|path", "towpath"),
        ("tow‐|path", "towpath"),
        ("well-es-|tablished", "well-established"),
        ("NO WARRANTY OF MAINTE-|NANCE", "NO WARRANTY OF MAINTENANCE"),
    ],
)
def test_a_hyphen_that_breaks_a_word_is_removed(lines, text):
    assert joined(lines) == text


@pytest.mark.parametrize(
    "lines",
    [
        *("self-|employed", "Twenty-|five", "e-|mail", "water-|based", "medium-|term"),
        *("Anglo-|Dutch", "HX-|4471", "2024-|05", "12-|metre", "PDF-|reader", "state-of-|the-art"),
        *("check-|in", "sign-|off", "up-|to-date", "father-in-|law", "N-methyl-4-|phenyl"),
    ],
)
def test_the_hyphen_of_a_compound_a_name_or_a_code_is_kept(lines):
    assert joined(lines) == lines.replace("|", "")


@pytest.mark.parametrize(
    "lines",
    [
        *("self-|ish", "short-|age", "high-|light", "six-|teen", "part-|ner", "real-|ly"),
        *("un-|related", "pre-|defined", "care-|free", "all-|owed", "ware-|house"),
    ],
)
def test_a_word_that_only_begins_or_ends_like_a_compound_is_joined(lines):
    assert joined(lines) == lines.replace("-|", "")


@pytest.mark.parametrize(
    "lines", ["short-|and long-term", "pre-|or post-race", "two-|to three-day", "Ein-|und Ausfahrt"]
)
def test_a_hyphen_for_a_shared_ending_keeps_its_space(lines):
    assert joined(lines) == lines.replace("|", " ")


def test_a_last_syllable_that_spells_a_conjunction_is_joined():
    assert joined("the mot-|or runs") == "the motor runs"
    assert joined("the mot-|or is well-oiled", "A motor.") == "the motor is well-oiled"


def test_the_documents_own_spelling_decides():
    assert (joined("lock-|keeper"), joined("lock-|keeper", "a lock-keeper")) == (
        "lockkeeper",
        "lock-keeper",
    )
    assert (joined("non-|stop"), joined("non-|stop", "runs nonstop")) == ("non-stop", "nonstop")


def test_a_dash_between_words_keeps_its_spaces():
    assert joined("the gate -|the oak one") == "the gate - the oak one"


@pytest.mark.parametrize("lines", ["pages 3–|5", "and/|or", "here—|now"])
def test_a_range_or_an_alternative_goes_on_with_no_space(lines):
    assert joined(lines) == lines.replace("|", "")
