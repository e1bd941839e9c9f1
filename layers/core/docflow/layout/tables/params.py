"""The thresholds that decide tables, in one frozen group for each step.

The end of a name gives its unit: `pt` is points, `em` is a multiple of the font size, `heights` is
a multiple of the height of a line of text, and `share` is a fraction of a whole. Other names say
what they count. `tests/benchmarks/layout_params.py` checks that a test notices when any changes.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RuleParams:
    """How a page's paths become rules."""

    snap_pt: float = 3
    """Lines that are this close are one rule, and a filled shape this thin is a rule."""
    max_seam_pt: float = 0.3
    """Shaded pieces of one colour that are this close look like one area."""
    max_rules: int = 1500
    """A page with more is a map or a plan, and slow to search. Its rules are ignored."""
    max_areas_per_color: int = 600
    """More shaded areas of one colour are an illustration, and slow to compare."""


@dataclass(frozen=True, slots=True)
class RuledParams:
    """How rules become candidates: lattices, and stacks of horizontal rules."""

    max_joint_gap_pt: float = 5
    """How far short of a horizontal rule a vertical one may stop, as it does in LaTeX."""
    max_frame_width_pt: float = 6
    """A vertical rule this close to a lattice's edge is part of its frame."""
    min_rule_length_pt: float = 60
    """A shorter horizontal rule is not part of a stack."""
    max_end_offset_pt: float = 8
    """The ends of the rules in one stack differ by less than this."""
    max_overhang_pt: float = 16
    """How far a table's text may pass the ends of its rules."""
    max_blank_pt: float = 30
    """A taller blank space between two rules of a stack separates two tables."""
    max_lone_band_heights: float = 2.8
    """A single run with more room than this between two rules stands between two tables."""


@dataclass(frozen=True, slots=True)
class UnruledParams:
    """How aligned text becomes a candidate."""

    min_aligned_runs: int = 3
    """How many numbers or labels must stand one under another."""
    max_number_pitch_em: float = 3.5
    """The distance from one number of a column down to the next."""
    max_label_pitch_em: float = 5
    """The same for labels, whose rows often wrap in the other columns."""
    min_level_share: float = 1 / 3
    """The share of a neighbouring column's runs that must be level with the candidate's."""
    min_page_column_width_em: float = 18
    """Wider text beside a candidate may be a column of the page, and not of the table."""
    page_column_reach_em: float = 3.5
    """How far above and below the candidate that column's justified lines are looked for."""


@dataclass(frozen=True, slots=True)
class ItemizedParams:
    """How a table of line items is found from its header."""

    min_columns: int = 3
    """A header has at least this many headings."""
    max_header_height_em: float = 3
    """How far above and below a heading the other lines of its header are looked for."""
    max_wrap_gap_heights: float = 0.35
    """A line this close under another may be the rest of its text."""
    max_row_gap_heights: float = 3
    """A wider gap ends the table."""
    max_item_lines: int = 6
    """More lines in a row than this with no amount end it too."""
    gap_tolerance_heights: float = 0.12
    """Gaps between lines that differ by less are equal."""


@dataclass(frozen=True, slots=True)
class PhraseParams:
    """How a candidate's text is cut into lines and phrases."""

    tolerance_pt: float = 1
    """Edges that are this close count as aligned, or as touching."""
    max_line_offset_em: float = 0.45
    """How far apart vertically the centres of two runs of one line may be."""
    max_overlap_offset_heights: float = 0.25
    """A line overlaps the one above if its top is less than this far below that one's centre."""
    min_gap_em: float = 0.55
    """A wider gap separates two phrases, if it also exceeds `min_gap_spaces`."""
    min_gap_spaces: float = 1.6
    """The same gap in the text's own spaces, which are wide in a typewriter font."""
    max_space_em: float = 0.7
    """Wider gaps are left out when the width of a space is measured."""
    min_number_gap_em: float = 0.4
    """A wider gap separates two numbers."""
    min_ruled_gap_pt: float = 0.5
    """A wider gap separates two phrases if a vertical rule runs through it."""
    min_flush_words: int = 2
    """How many phrases must have a word flush with a column's edge, to be split there."""
    min_prose_chars: int = 35
    """Text of this length may be a line of prose, and is not a short label."""


@dataclass(frozen=True, slots=True)
class BoundsParams:
    """Where a table starts and ends. A lone line is one that has a single phrase."""

    min_prose_width_share: float = 0.7
    """A sentence that covers this much of the table's width is prose, and not a cell."""
    max_prose_gap_heights: float = 0.9
    """The widest gap in a line of prose."""
    max_justified_gap_heights: float = 1.5
    """The same, in a line whose spaces are mostly stretched."""
    min_title_gap_heights: float = 2
    """A lone line with more space above it is the title of what follows."""
    max_last_line_gap_heights: float = 0.5
    """A lone line this close under the last row may be the end of one of its cells."""
    max_bottom_rule_distance_heights: float = 2
    """It is, if a rule lies this close under its centre."""
    max_row_pitch_heights: float = 3.2
    """How far above and below a candidate, from centre to centre, a further row is looked for."""
    max_row_gap_heights: float = 1.3
    """The widest gap to a further row that has only words."""
    max_ruled_row_gap_heights: float = 1.8
    """The same across a rule, which needs room on both sides."""
    min_unframed_fill_share: float = 0.6
    """The share of a lattice's columns that a row outside its frame must fill."""
    max_heading_columns: int = 2
    """How many columns a phrase of such a row may reach into."""
    max_underline_gap_heights: float = 0.5
    """How far under the heading of a group of columns its own short rule may be."""
    max_lone_labels: int = 2
    """How many lone labels, such as the name of a group of rows, may come before a further row."""
    max_lone_lines: int = 6
    """The same, counting the wrapped lines of a tall cell too."""


@dataclass(frozen=True, slots=True)
class SeparatorParams:
    """How the separators between a table's columns are found."""

    max_overhang_pt: float = 1.5
    """How far text may pass the edge of its column."""
    min_width_pt: float = 12
    """Anything narrower is not a column: the inside of a double rule, or a rule's overshoot."""
    max_crossings_per_ruled_line: float = 2
    """A vertical rule is ignored if this many phrases cross its x for each line that it reaches."""
    crossing_weight: float = 2
    """How many gaps in favour of a gutter are cancelled by one phrase across it."""
    min_gutter_gaps: int = 3
    """Between column rules, a gutter needs this many gaps, and as many again for each crossing."""
    min_gutter_share: float = 0.6
    """It must also show in this share of lines, unless flush text or numbers follow it."""


@dataclass(frozen=True, slots=True)
class RowParams:
    """How a table's lines are grouped into its header and its rows."""

    max_header_lines: int = 10
    """A rule further down than this does not end a header."""
    max_header_bands: int = 3
    """How many bands between full-width rules a header may have."""
    max_numeric_header_lines: int = 2
    """How many lines above a header's rule may look like data, with a label and numbers."""
    max_full_header_lines: int = 2
    """Without a rule, more lines than this that fill every column are rows of words."""
    min_ruled_rows: int = 3
    """With this many bands between rules in its body, a table is taken to rule every row."""
    min_rows_in_band: int = 3
    """A band of words between two rules is split only if it has at least this many rows."""
    max_wrap_gap_heights: float = 0.7
    """A wider gap between two lines starts a new row."""
    min_row_padding_heights: float = 0.25
    """How much wider the gap between rows must be than that within a cell, to tell them apart."""
    wrap_slack_chars: int = 3
    """A label has wrapped if its next word, plus this many characters, would not have fitted."""
    max_cell_leading_em: float = 1.3
    """In a lattice, labels this close with no rule between them are lines of one cell."""


@dataclass(frozen=True, slots=True)
class ValidationParams:
    """What a candidate must be like to count as a table. A divided row has several cells."""

    min_prose_lines: int = 3
    """A region with this many long lines down its left side may be running text."""
    max_indent_em: float = 2
    """How far from the region's left edge such a line may start."""
    max_icon_pt: float = 15
    """A curved shape up to this size is a bullet or an icon. A larger one marks a drawing."""
    min_band_width_share: float = 0.7
    """A filled, curved shape that covers this much of the width is a row with round corners."""
    min_used_column_share: float = 0.7
    """The share of a lattice's columns that must have a cell of their own with text in it."""
    max_spanning_share: float = 1 / 3
    """If more of a lattice's body cells span columns, it is a form with staggered boxes."""
    min_rows: int = 3
    """The divided rows that an unruled table needs. Values or a ruled header make up for one."""
    min_divided_share: float = 0.4
    """The share of an unruled table's rows that must be divided."""
    min_fill_share: float = 0.4
    """The share of the cells in those rows that must have text."""
    max_small_rows: int = 4
    """This few divided rows may line up by chance, so `min_small_fill_share` applies."""
    min_small_fill_share: float = 0.7
    """The share of the cells that must have text in such a small table."""
    max_misaligned_share: float = 0.15
    """The share of the body's phrases that may cross a separator, or share a column on a line."""
    min_sideways_runs: int = 6
    """A sideways table is looked for only among at least this many runs of one angle."""
    min_axis_ticks: int = 3
    """This many numbers that fall by equal steps in the first column are a chart's axis."""


RULES = RuleParams()
RULED = RuledParams()
UNRULED = UnruledParams()
ITEMIZED = ItemizedParams()
PHRASES = PhraseParams()
BOUNDS = BoundsParams()
SEPARATORS = SeparatorParams()
ROWS = RowParams()
VALIDATION = ValidationParams()
