"""The thresholds that decide layout, in one frozen group for each step. Tables have their own.

The end of a name gives its unit: `em` is a multiple of the font size, `pt` is points, `ratio` is
one measure divided by another, and `share` is a fraction of a whole. Other names say what they
count. `tests/benchmarks/layout_params.py` checks that a test notices when any of them changes.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LineParams:
    """How runs are joined into lines, and how drop caps and line numbers are recognised."""

    max_offset_of_larger_em: float = 0.5
    """How far apart vertically two runs of one line may be. It allows for superscripts."""
    max_offset_of_smaller_em: float = 0.75
    """The same, in ems of the smaller run. It keeps a drop cap from joining two lines."""
    min_space_em: float = 0.1
    """Runs with a narrower gap between them are joined without a space."""
    max_rotated_gap_em: float = 0.7
    """Rotated runs that are this close to each other form one block."""
    min_drop_cap_size_ratio: float = 1.8
    """The size of a drop cap, relative to the text beside it."""
    min_code_symbol_share: float = 0.005
    """A page in a fixed-pitch font with fewer of the symbols of code is typewritten."""
    min_listing_symbol_share: float = 0.02
    """The same, for a page of a document that is typewritten as a whole."""
    min_line_numbers: int = 4
    """A column with fewer numbers is not taken for line numbers."""
    max_line_number_digits: int = 4
    """A longer number is not a line number."""
    min_regular_step_share: float = 0.75
    """The share of line numbers that must go up by the same step: 1, 5 or 10."""
    min_mid_sentence_share: float = 1 / 3
    """The share of numbered lines that must start in lower case, as list items do not."""


@dataclass(frozen=True, slots=True)
class ColumnParams:
    """How gutters are found, and whether the text on both sides of a wide gap is one line."""

    max_space_em: float = 0.6
    """A gap up to this wide is always a space. A wider one may be a gutter or a tab."""
    max_stretched_space_em: float = 1.0
    """The widest space of a justified line whose parts the source gives separately."""
    max_marker_gap_em: float = 8
    """How far a bullet or a number may be from the text that it belongs to."""
    max_symbol_gap_em: float = 4
    """How far a symbol with no letters beside it may be from the rest of its line."""
    max_script_size_ratio: float = 0.85
    """A run that is this much smaller than the one before is a superscript or a subscript."""
    min_column_width_em: float = 8
    """A gutter has at least this much text on each side."""
    max_space_to_gutter_ratio: float = 0.8
    """When a column's width is measured, gaps this much narrower than the gutter are spaces."""
    min_gutter_rows: int = 3
    """A gutter shows in at least this many nearby rows."""
    gutter_search_em: float = 6
    """How far above and below a gap those rows are looked for."""
    gutter_tolerance_em: float = 0.4
    """How much further right than the gap's own text those rows may start."""
    context_chars: int = 12
    """How many characters on each side of a gap are looked up in the source's own text order."""
    max_consecutive_size_ratio: float = 2
    """Text that is consecutive in the source is one line unless its sizes differ this much."""
    size_tolerance_em: float = 0.25
    """Where the source's order says nothing, text is one line if its sizes are this close."""
    baseline_tolerance_em: float = 0.25
    """Parts that are apart in the source are one line only if their baselines are this close."""
    max_field_label_chars: int = 30
    """Shorter text that ends in a colon is a label, and is joined to the value beside it."""


@dataclass(frozen=True, slots=True)
class ParagraphParams:
    """How lines are grouped, and where paragraphs end. A pitch is the distance between lines."""

    max_pitch_em: float = 2.6
    """Lines that are further apart are never one paragraph. It allows for double spacing."""
    group_size_tolerance_em: float = 0.2
    """Lines whose font sizes differ by more are never one paragraph."""
    size_tolerance_em: float = 0.07
    """A larger change of size starts a paragraph, unless the line starts in lower case."""
    context_lines: int = 3
    """How many lines above and below give the usual pitch and the column's edge."""
    usual_pitch_quantile: float = 0.25
    """The quantile of those pitches that is taken as the usual one."""
    min_extra_pitch_em: float = 0.25
    """This much more than the usual pitch starts a paragraph."""
    min_extra_pitch_mid_sentence_em: float = 0.75
    """The same within a sentence, whose lines a formula or a superscript may push apart."""
    min_loose_pitch_em: float = 1.75
    """Lines this far apart are separate paragraphs if each ends a sentence."""
    min_indent_em: float = 0.6
    """Left edges that differ by less are aligned."""
    min_spare_width_em: float = 2
    """A line is short if the next line's first word would have fitted with this much to spare."""
    min_tab_em: float = 4
    """A line with so wide a gap is an entry of a form or of a table of contents."""
    max_number_chars: int = 8
    """The longest number at the start of a line. The gap after it is not a tab."""
    max_label_chars: int = 60
    """A longer block is running text, and a shorter one may be a label."""
    min_prose_word_share: float = 0.85
    """Fixed-pitch text with this share of ordinary words is typewritten prose, not code."""
    max_caption_gap_em: float = 0.6
    """How far beneath its label a caption's text may start."""
    max_interrupting_blocks: int = 8
    """How many blocks back to look for the start of a sentence that continues in a new column."""


@dataclass(frozen=True, slots=True)
class CodeParams:
    """Which blocks of fixed-pitch text are one listing."""

    max_gap_em: float = 3
    """The tallest gap within a listing. It allows for two blank lines."""


@dataclass(frozen=True, slots=True)
class QuoteParams:
    """Which paragraphs are block quotes."""

    min_indent_em: float = 1
    """How much further right than the paragraph before every line of a quote starts."""


@dataclass(frozen=True, slots=True)
class CaptionedValueParams:
    """Which rows are labels with their values beneath them."""

    max_chars: int = 32
    """The longest label or value."""
    max_gap_em: float = 1
    """How far beneath its label a value may start."""


@dataclass(frozen=True, slots=True)
class ReadingOrderParams:
    """How blocks are divided into bands and columns."""

    min_column_width_pt: float = 70
    """A narrower column holds labels or numbers, which are read with the text beside them."""
    max_overlap_pt: float = 3
    """Blocks that overlap by no more than this can still be cut apart."""
    max_column_break_pt: float = 100
    """Columns do not continue across a taller blank band."""
    min_inset_overlap_pt: float = 6
    """How far a pull quote reaches into the box of the paragraph that wraps around it."""
    min_wrapping_lines: int = 3
    """The fewest lines in a paragraph that wraps around a pull quote."""


@dataclass(frozen=True, slots=True)
class HeadingParams:
    """Which blocks are headings. Sizes are relative to the body text or to the text beneath."""

    max_chars: int = 200
    """A longer block is never a heading."""
    max_lines: int = 2
    """The most lines in a heading that is neither numbered nor large."""
    max_prominent_lines: int = 3
    """The most lines in a numbered or large heading, below display size."""
    min_title_size_ratio: float = 1.6
    """On a page that is analysed alone, a heading this large is of the first level."""
    min_display_size_ratio: float = 1.45
    """Text this large may be a heading even if it reads like a sentence."""
    min_large_size_ratio: float = 1.12
    """Text this large stands out as much as bold text does."""
    min_size_ratio: float = 0.88
    """Smaller text is not a heading."""
    min_prose_size_ratio: float = 0.75
    """Smaller text is small print, which is no evidence of a heading above it."""
    max_level: int = 6
    """Deeper headings get this level."""


@dataclass(frozen=True, slots=True)
class MarginParams:
    """Which lines are running headers and footers. Shares are of the page's height."""

    outermost_band_share: float = 0.06
    """A body seldom reaches into this band at the top or bottom."""
    outer_band_share: float = 0.08
    """A line within this one is far out."""
    band_share: float = 0.13
    """Within this band, a line needs a page number, a repeat, or enough weaker signs."""
    deep_band_share: float = 0.2
    """Within this one it needs a page number. Small pages on large paper have deep margins."""
    side_band_share: float = 0.12
    """Sideways text within this share of the page's width from its edge may be a margin."""
    min_repeats: int = 2
    """On how many pages a line must appear to count as repeated."""
    min_deep_repeats: int = 3
    """The same, for a line in the deep band."""
    position_step_pt: float = 4
    """Heights are rounded to this step, and a repeat may be one step off."""
    max_lines: int = 4
    """The most lines in a header or a footer."""
    min_gap_ratio: float = 0.5
    """The gap between a margin and the body, relative to the height of the margin's last line."""
    min_wide_gap_ratio: float = 1.3
    """A gap wider than this is more than a blank line."""
    max_size_ratio: float = 1.25
    """The largest font size in a margin, relative to the body text."""
    max_plain_size_pt: float = 10
    """Text up to this size is never too large for a margin, even beside a body of small print."""
    max_small_ratio: float = 0.95
    """Text this much smaller than the body is small."""
    max_lower_case_words: int = 8
    """Text with more is prose, such as a caption or a note, unless it is far out."""
    min_signs: int = 2
    """The signs are: small, far out, outermost, past a wide gap, and typical wording."""
    min_page_number_gap_em: float = 1.5
    """How far a page number stands from the rest of its line."""


@dataclass(frozen=True, slots=True)
class WatermarkParams:
    """Which text is a watermark."""

    min_size_ratio: float = 1.9
    """Text this large, relative to the page's own, is large."""
    max_ink_share: float = 0.55
    """Text that is lighter than this share of black is pale."""
    min_covered_runs: int = 2
    """How many runs must lie under large text that is neither pale nor diagonal."""


LINES = LineParams()
COLUMNS = ColumnParams()
PARAGRAPHS = ParagraphParams()
CODE = CodeParams()
QUOTES = QuoteParams()
CAPTIONED = CaptionedValueParams()
READING_ORDER = ReadingOrderParams()
HEADINGS = HeadingParams()
MARGINS = MarginParams()
WATERMARKS = WatermarkParams()
