"""Find the text that is not what the page shows, so that OCR can read it instead.

A font may map its glyphs to no characters, or to the wrong ones. The second is suspected from
words that cannot be pronounced, and confirmed by letters that do not have their shapes. An OCR
layer may be badly recognised, which shows in the signs and digits within its words.
"""

import re
from collections import defaultdict
from statistics import median

from docflow.layout.tables.rules import Rule
from docflow.reading.pdf import calls
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.glyphs import GlyphRun, RowIndex
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

_MIN_GLYPHS, _MIN_SHAPELESS_GLYPHS, _SAMPLED_GLYPHS = 16, 40, 400
_MIN_GLYPHS_PER_RUN = 4
"""A font of shorter runs is one of symbols, which OCR would not read either."""
_MAX_UNKNOWN_SHARE = 0.1
_MAX_CLUSTERED_SHARE = 0.15
"""The largest share of a language's letters that stand in clusters of four or more consonants."""
_MIN_VOWEL_SHARE = 0.2
_CONSONANT_CLUSTER = re.compile("(?i)[b-df-hj-np-tv-xz]{4,}")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_SHORT_LETTERS, _TALL_LETTERS = "acemnorsuvwx", "bdhklABCDEFGHIKLMNOPRSTUVWXZ"
_MIN_DISTINCT_GLYPHS = 8
_MAX_HEIGHT_ERROR_SHARE = 0.18
_MAX_MISSHAPEN_SHARE = 0.25
_MAX_SHIFT_EM, _MAX_GAP_EM = 0.7, 1
"""How far apart, vertically and horizontally, two runs of one line may be."""
_MALFORMED_WORD = re.compile(
    r"[a-z][~<>\\·•]|[~\\·•][a-z]|[a-z][\d,:;!]+[a-z]{2}|[a-z]{3}[A-Z]\W*$|^\.\d?[a-z]"
)
_MAX_MALFORMED_SHARE, _MIN_MALFORMED_WORDS = 0.02, 8
"""Most misread words are still all letters, so a few malformed ones stand for many more."""
_MIN_ASCII_SHARE = 0.99


def find_garbled(runs: list[GlyphRun], chars: PageChars) -> set[GlyphRun]:
    """Return the glyph runs that are set in garbled fonts."""
    by_font = defaultdict(list)
    for run in runs:
        by_font[run.style.font.name or calls.text_font(run.objects[0])].append(run)
    return {run for own in by_font.values() if _is_garbled(own, chars) for run in own}


def widen_to_lines(garbled: set[GlyphRun], runs: list[GlyphRun]) -> set[GlyphRun]:
    """Add the rest of each garbled line, such as its italics, since OCR reads a line whole."""
    garbled = garbled | {run for run in runs if UNKNOWN_SYMBOL in run.text}
    index, waiting = RowIndex(runs), list(garbled)
    while waiting:
        run = waiting.pop()
        line = Rule(run.baseline, run.starts[0], run.ends[-1])
        beside = set(index.along(line, (-_MAX_SHIFT_EM, _MAX_SHIFT_EM), _MAX_GAP_EM)) - garbled
        garbled |= beside
        waiting += beside
    return garbled


def is_badly_recognized(text: str) -> bool:
    """Whether an OCR layer has many words such as `ch1ld` and `preced~ng`.

    A layer with accents or in another script is not judged: OCR in English would lose those.
    """
    words, letters = text.split(), list(filter(str.isalpha, text))
    malformed = sum(bool(_MALFORMED_WORD.search(word)) for word in words)
    is_ascii = sum(map(str.isascii, letters)) > _MIN_ASCII_SHARE * len(letters)
    return is_ascii and malformed >= max(_MIN_MALFORMED_WORDS, _MAX_MALFORMED_SHARE * len(words))


def _is_garbled(runs: list[GlyphRun], chars: PageChars) -> bool:
    count = sum([len(run.texts) for run in runs])
    if count < max(_MIN_GLYPHS, _MIN_GLYPHS_PER_RUN * len(runs)):
        return False
    sample = "".join([run.text for run in runs[:: count // _SAMPLED_GLYPHS + 1]])
    private = _PRIVATE_USE.findall(sample)  # Bullets and leaders repeat only a few of these.
    unknown = sample.count(UNKNOWN_SYMBOL) + len(private) * (
        len(set(private)) > _MIN_DISTINCT_GLYPHS
    )
    if unknown > _MAX_UNKNOWN_SHARE * len(sample):
        return count >= _MIN_SHAPELESS_GLYPHS
    clustered = sum(map(len, _CONSONANT_CLUSTER.findall(sample)))
    if clustered <= _MAX_CLUSTERED_SHARE * len(sample):
        return False
    if runs[0].style.is_invisible:  # The glyphs of an OCR layer have no shapes to judge by.
        return count >= _MIN_SHAPELESS_GLYPHS and _lacks_vowels(sample)
    return _has_wrong_shapes(runs, chars)


def _lacks_vowels(text: str) -> bool:
    letters = "".join(filter(str.isalpha, text.lower()))
    return letters.isascii() and sum(map(letters.count, "aeiouy")) < _MIN_VOWEL_SHARE * len(letters)


def _has_wrong_shapes(runs: list[GlyphRun], chars: PageChars) -> bool:
    """Whether letters that should be of one height are drawn otherwise."""
    heights: dict[str, float] = {}
    for run in runs:
        for glyph, index in zip(run.texts, run.indices, strict=True):
            if glyph not in heights and glyph.isascii() and glyph.isalpha():
                left, bottom, right, top = chars.ink_box(index)
                a, b, *_ = calls.char_matrix(chars.handle, index)
                heights[glyph] = (
                    top - bottom if abs(a) > abs(b) else right - left
                ) / run.style.size
    judged = wrong = 0
    for letters in (_SHORT_LETTERS, _TALL_LETTERS):
        if own := [heights[letter] for letter in letters if letter in heights]:
            usual, judged = median(own), judged + len(own)
            wrong += sum(abs(height - usual) > _MAX_HEIGHT_ERROR_SHARE * usual for height in own)
    return judged >= _MIN_DISTINCT_GLYPHS and wrong > _MAX_MISSHAPEN_SHARE * judged
