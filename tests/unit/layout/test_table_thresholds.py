"""Cases on both sides of the thresholds in `layout/tables/params.py`."""

from docflow.layout.page import Graphics, Run, VectorLine, VectorShape
from docflow.layout.tables import (
    bounds,
    cells,
    columns,
    finder,
    itemized,
    phrases,
    ruled,
    unruled,
    validation,
)
from docflow.layout.tables.rules import Rule, Rules
from docflow.layout.tables.run_index import RunIndex
from tests.support.pages import PROSE, beside, column, page, run, spaced

DATA = "Mill", "12", "34"
WORDS = "Lock", "Keeper", "Gates"


def row(*texts, y=300):
    """Return a row's cells, which start 100 points apart from x = 50. An empty one is left out."""
    return [run(text, 50 + 100 * index, y) for index, text in enumerate(texts) if text]


def rows(*texts, y=300, pitch=12):
    return [cell for index, each in enumerate(texts) for cell in row(*each, y=y + pitch * index)]


def to_lines(runs, column_rules=()):
    return phrases.build_lines(RunIndex(runs).runs, column_rules)


def rule_at(y, start=40, end=600):
    return Rule(y, start, end)


def build_grid(runs, horizontal=(), column_count=3, is_ruled=False):
    """Columns part at x = 120, 220 and so on. A ruled grid has a vertical rule at each."""
    separators = [120 + 100 * index for index in range(column_count - 1)]
    vertical = [Rule(x, 0, 800) for x in separators] if is_ruled else []
    return cells.build_grid(to_lines(runs), separators, Rules(list(horizontal), vertical), is_ruled)


class TestRules:
    @staticmethod
    def count_rules(*heights):
        lines = [VectorLine(50, y, 300, y) for y in heights]
        return len(Rules.from_graphics(Graphics(lines=lines)).horizontal)

    @staticmethod
    def count_edges(*boxes):
        shapes = [VectorShape(box, True, "ffcccccc") for box in boxes]
        return len(Rules.from_graphics(Graphics(shapes)).horizontal)

    def test_a_double_line_is_one_rule(self):
        assert (self.count_rules(300, 302), self.count_rules(300, 305)) == (1, 2)

    def test_the_rules_of_a_map_are_ignored(self):
        assert self.count_rules(*range(0, 4 * 1500, 4)) == 1500
        assert self.count_rules(*range(0, 4 * 1501, 4)) == 0

    def test_a_seam_between_shaded_pieces_is_a_rule_only_if_it_shows(self):
        assert self.count_edges((50, 300, 300, 320), (50, 320.2, 300, 340)) == 2
        assert self.count_edges((50, 300, 300, 320), (50, 320.5, 300, 340)) == 3

    def test_the_many_shaded_areas_of_an_illustration_are_ignored(self):
        tiles = [(10 * index, 300, 10 * index + 8, 320) for index in range(601)]
        assert (self.count_edges(*tiles[:600]), self.count_edges(*tiles)) == (2, 0)


class TestRuledCandidates:
    @staticmethod
    def is_lattice(vertical):
        return bool(ruled.find_lattices(Rules([rule_at(300), rule_at(340)], [vertical])))

    @staticmethod
    def is_stack(upper, lower, *runs):
        return any(ruled.find_stacks(Rules([upper, lower], []), RunIndex(runs)))

    def test_a_vertical_rule_may_stop_just_short_of_the_horizontal_ones(self):
        assert self.is_lattice(Rule(150, 304, 336))
        assert not self.is_lattice(Rule(150, 307, 333))

    def test_a_vertical_rule_near_the_edge_is_only_a_frame(self):
        assert self.is_lattice(Rule(49, 300, 340))
        assert not self.is_lattice(Rule(45, 300, 340))

    def test_short_rules_are_no_stack(self):
        assert self.is_stack(rule_at(300, end=110), rule_at(320, end=110))
        assert not self.is_stack(rule_at(300, end=90), rule_at(320, end=90))

    def test_the_rules_of_a_stack_end_together(self):
        assert self.is_stack(rule_at(300), rule_at(320, end=606))
        assert not self.is_stack(rule_at(300), rule_at(320, end=610))

    def test_text_may_pass_the_ends_of_the_rules_a_little(self):
        assert self.is_stack(rule_at(295), rule_at(315), run("Mill", x=28, width=100))
        assert not self.is_stack(rule_at(295), rule_at(315), run("Mill", x=20, width=100))

    def test_a_tall_blank_band_ends_a_stack(self):
        assert self.is_stack(rule_at(300), rule_at(325))
        assert not self.is_stack(rule_at(300), rule_at(340))

    def test_a_single_run_with_much_room_ends_a_stack(self):
        assert self.is_stack(rule_at(292), rule_at(318), run("Locks"))
        assert not self.is_stack(rule_at(287), rule_at(323), run("Locks"))


class TestUnruledCandidates:
    @staticmethod
    def right_edges(*runs):
        return [box[2] for box in unruled.find_aligned_regions(RunIndex(runs))]

    def test_a_column_is_three_numbers_close_under_each_other(self):
        assert self.right_edges(*column("12", "34", "56", pitch=30)) == [60]
        assert self.right_edges(*column("12", "34", "56", pitch=40)) == []
        assert self.right_edges(*column("12", "34")) == []

    def test_labels_may_be_further_apart(self):
        assert self.right_edges(*rows(*[WORDS] * 3, pitch=45)) == [275]
        assert self.right_edges(*rows(*[WORDS] * 3, pitch=60)) == []

    def test_labels_must_be_flush_left(self):
        others = *column("Mill", "Weir"), *column(*["Oak,"] * 3, x=150)
        assert self.right_edges(*others, run("Lock", 50.5, 324)) == [170]
        assert self.right_edges(*others, run("Lock", 51.5, 324)) == []

    def test_a_neighbouring_column_joins_if_a_third_of_it_is_level_with_the_numbers(self):
        def edges(*heights):
            notes = (run("Oak,", 150, y) for y in heights)
            return self.right_edges(*column("12", "34", "56", pitch=30), *notes)

        assert edges(300, 310, 320, 330, 340) == [170]
        assert edges(300, 310, 320, 350, 340) == [60]

    def test_wide_justified_text_that_goes_on_above_and_below_is_a_column_of_the_page(self):
        def edges(width, distance):
            above, below = (288 - distance, 276 - distance), (336 + distance, 348 + distance)
            text = (run(PROSE, 150, y, width=width) for y in (*above, 300, 312, 324, *below))
            return self.right_edges(*column("12", "34", "56"), *text)

        assert edges(width=200, distance=0) == [60]
        assert edges(width=150, distance=0) == [300]
        assert edges(width=200, distance=33) == [350]


class TestLineItems:
    HEADER = "Item", "Qty", "Amount"
    ITEM = "Rope", "2", "25.00"

    @staticmethod
    def line_counts(*runs):
        """Return how many lines the header and the body of each table of line items have."""
        regions = itemized.find_itemized_regions(RunIndex(runs))
        return [(each.header_lines, len(each.lines) - each.header_lines) for each in regions]

    def test_a_header_has_at_least_three_headings(self):
        assert self.line_counts(*rows(self.HEADER, self.ITEM)) == [(1, 1)]
        assert self.line_counts(*rows(("Item", "Amount"), ("Rope", "25.00"))) == []

    def test_a_header_reaches_three_ems_above_its_amount(self):
        def counts(above):
            return self.line_counts(*rows(*[("", "Net", "Net")] * above, self.HEADER, self.ITEM))

        assert (counts(above=2), counts(above=3)) == ([(3, 1)], [(3, 1)])

    def test_a_line_close_under_the_last_item_is_the_rest_of_it(self):
        table = rows(self.HEADER, self.ITEM, y=288)
        assert self.line_counts(*table, run("Spliced", y=313)) == [(1, 2)]
        assert self.line_counts(*table, run("Spliced", y=315)) == [(1, 1)]

    def test_a_gap_of_three_lines_ends_the_items(self):
        table = rows(self.HEADER, self.ITEM, y=288)
        assert self.line_counts(*table, *row(*self.ITEM, y=338)) == [(1, 2)]
        assert self.line_counts(*table, *row(*self.ITEM, y=345)) == [(1, 1)]

    def test_up_to_six_lines_with_no_amount_may_stand_between_items(self):
        def counts(notes):
            texts = self.HEADER, self.ITEM, *[["Spliced"]] * notes, self.ITEM
            return self.line_counts(*rows(*texts, pitch=16))

        assert (counts(notes=6), counts(notes=7)) == ([(1, 8)], [(1, 1)])

    def test_a_line_between_items_goes_with_the_one_below_only_if_it_is_clearly_nearer(self):
        def descriptions(y):
            first, second = rows(self.HEADER, self.ITEM, y=288), row("Paint", "1", "9.00", y=y + 11)
            [block] = finder.find_tables(page(*first, run("Blue", y=y), *second))
            return [cells[0].content[0] for cells in block.table.rows[1:]]

        assert descriptions(y=312) == ["Rope Blue", "Paint"]
        assert descriptions(y=313) == ["Rope", "Blue Paint"]


class TestPhrases:
    @staticmethod
    def split(*runs, column_rules=()):
        return [[p.text for p in line.phrases] for line in to_lines(runs, column_rules)]

    def is_parted(self, left, text, gap, column_rules=()):
        [line] = self.split(left, beside(left, text, gap), column_rules=column_rules)
        return line[-1] == text

    def test_cells_at_about_one_height_are_one_line(self):
        assert self.split(run("Mill"), run("12", 150, 304)) == [["Mill", "12"]]
        assert self.split(run("Mill"), run("12", 150, 306)) == [["Mill"], ["12"]]

    def test_a_line_overlaps_the_one_above_if_it_starts_near_its_middle(self):
        [upper], [near], [far] = (to_lines([run("Mill", y=y)]) for y in (300, 307, 309))
        assert (upper.overlaps(near), upper.overlaps(far)) == (True, False)

    def test_a_gap_wider_than_a_space_parts_phrases(self):
        assert self.is_parted(run("Upper"), "mill", 7)
        assert not self.is_parted(run("Upper"), "mill", 5)

    def test_text_with_wide_spaces_needs_a_wider_gap(self):
        assert self.is_parted(spaced("The upper", 5), "mill", 10)
        assert not self.is_parted(spaced("The upper", 5), "mill", 7)

    def test_a_run_is_cut_at_gaps_that_are_too_wide_to_be_its_spaces(self):
        assert self.split(spaced("Oak Elm Ash", 6)) == [["Oak Elm Ash"]]
        assert self.split(spaced("Oak Elm Ash", 9)) == [["Oak", "Elm", "Ash"]]

    def test_a_narrower_gap_parts_numbers(self):
        assert self.is_parted(run("12"), "345", 5)
        assert not self.is_parted(run("12"), "345", 3)

    def test_a_rule_parts_phrases_unless_they_touch(self):
        assert self.is_parted(run("Upper"), "mill", 0.8, [Rule(75, 0, 800)])
        assert not self.is_parted(run("Upper"), "mill", 0.3, [Rule(75, 0, 800)])

    def test_two_phrases_with_a_word_flush_with_a_column_are_split_there(self):
        def last_line(count):
            tight = *column(*["Upper weir"] * count, y=312), *column(*["Tom"] * count, x=104, y=312)
            return self.split(run("Mill"), run("Ada Finch", 104), *tight)[-1]

        assert last_line(count=2) == ["Upper weir", "Tom"]
        assert last_line(count=1) == ["Upper weir Tom"]


class TestBounds:
    BOX = 50, 0, 350, 800

    def part_lengths(self, *runs, rules=()):
        parts = bounds.split_region(to_lines([*row(*DATA), *runs]), list(rules), self.BOX)
        return list(map(len, parts))

    def splits_table(self, *runs):
        return len(self.part_lengths(*runs, *row(*DATA, y=350))) == 2

    @staticmethod
    def count_added(*runs, rules=(), separators=(120, 220), is_framed=False):
        """Count the lines that are added to a table whose only row is at y = 300."""
        first = row(*DATA)
        index, box = RunIndex([*first, *runs]), (50, 300, 550, 310)
        extender = bounds.TableExtender(index, list(rules), box, list(separators))
        return len(extender.extend(to_lines(first), is_framed=is_framed)) - 1

    def test_a_sentence_across_most_of_the_width_splits_a_table(self):
        assert self.splits_table(run(PROSE, y=312, width=225))
        assert not self.splits_table(run(PROSE, y=312, width=190))

    def test_a_sentence_with_a_wide_gap_is_a_row(self):
        left = run("The keeper walks the towpath", y=312)
        assert self.splits_table(left, beside(left, "and notes the level", 8))
        assert not self.splits_table(left, beside(left, "and notes the level", 12))

    def test_a_justified_sentence_may_have_wider_gaps(self):
        def words(gap):
            return [run("towpath", 50 + (35 + gap) * index, 312) for index in range(6)]

        assert self.splits_table(*words(gap=13))
        assert not self.splits_table(*words(gap=18))

    def test_a_lone_line_under_a_blank_space_is_the_title_of_another_table(self):
        assert self.splits_table(run("Weirs", y=335))
        assert not self.splits_table(run("Weirs", y=325))

    def test_a_wrapped_line_close_under_the_last_row_is_kept(self):
        assert self.part_lengths(run("and weir", y=314)) == [2]
        assert self.part_lengths(run("and weir", y=317)) == [1]

    def test_a_lone_line_just_over_the_bottom_rule_is_kept(self):
        assert self.part_lengths(run("Weir", y=312), rules=[rule_at(332)]) == [2]
        assert self.part_lengths(run("Weir", y=312), rules=[rule_at(342)]) == [1]

    def test_a_row_of_values_is_added_from_three_lines_away(self):
        assert self.count_added(*row(*DATA, y=330)) == 1
        assert self.count_added(*row(*DATA, y=340)) == 0

    def test_a_row_of_words_must_be_closer(self):
        assert self.count_added(*row(*WORDS, y=278)) == 1
        assert self.count_added(*row(*WORDS, y=274)) == 0

    def test_a_rule_allows_a_row_of_words_more_room(self):
        assert self.count_added(*row(*WORDS, y=273), rules=[rule_at(292)]) == 1
        assert self.count_added(*row(*WORDS, y=270), rules=[rule_at(292)]) == 0

    def test_a_row_outside_a_frame_must_fill_most_of_the_columns(self):
        def count(*texts):
            separators = 120, 220, 320
            return self.count_added(*row(*texts, y=312), separators=separators, is_framed=True)

        assert (count("Mill", "12", "34"), count("Mill", "12")) == (1, 0)
        assert self.count_added(*row("Mill", "12", y=312), separators=(120, 220, 320)) == 1

    def test_a_heading_in_an_added_row_reaches_into_at_most_two_columns(self):
        def count(width):
            header = *row("Lock", "Keeper", y=288), run("Traffic", 250, 288, width=width)
            return self.count_added(*header, separators=(120, 220, 320, 420))

        assert (count(width=100), count(width=200)) == (1, 0)

    def test_the_heading_of_a_group_is_added_if_its_rule_is_close_under_it(self):
        assert self.count_added(run("Boats", 190, 280), rules=[Rule(293, 150, 270)]) == 1
        assert self.count_added(run("Boats", 190, 280), rules=[Rule(297, 150, 270)]) == 0

    def test_a_row_is_added_past_two_labels_or_six_wrapped_lines(self):
        def count(text, times):
            return self.count_added(*rows(*[[text]] * times, DATA, y=312))

        assert (count("Weirs", 2), count("Weirs", 3)) == (3, 0)
        assert (count("and weirs", 6), count("and weirs", 7)) == (7, 0)


class TestSeparators:
    @staticmethod
    def find(runs, *vertical):
        return columns.find_separators(to_lines(runs), list(vertical))

    def test_text_may_pass_the_edge_of_its_column_slightly(self):
        [slight], [clear] = (to_lines([run("Mill", width=width)]) for width in (71, 72.5))
        assert columns.column_span(slight.phrases[0], [120]) == range(1)
        assert columns.column_span(clear.phrases[0], [120]) == range(2)

    def test_the_inside_of_a_double_rule_is_not_a_column(self):
        assert self.find(row("Mill", "12"), Rule(100, 0, 800), Rule(110, 0, 800)) == [100]
        assert self.find(row("Mill", "12"), Rule(100, 0, 800), Rule(116, 0, 800)) == [100, 116]

    def test_a_short_rule_is_ignored_if_other_lines_run_across_it(self):
        def find(crossings):
            return self.find(rows(("Mill", "12"), *[[PROSE]] * crossings), Rule(100, 300, 310))

        assert (find(crossings=1), find(crossings=3)) == ([100], [])

    def test_a_gutter_that_a_phrase_crosses_wins_if_many_more_gaps_share_it(self):
        def find(near):
            labels = column(*["Mill"] * (2 + near))
            values = *column("12", "34", x=200), *column(*["Oak"] * near, x=100, y=324, width=60)
            return self.find([*labels, *values, run("All the locks", y=288, width=70)])

        assert (find(near=3), find(near=1)) == ([85], [85, 180])

    def test_a_ruled_column_is_divided_by_three_flush_gaps(self):
        assert len(self.find(rows(*[WORDS] * 3), Rule(100, 0, 800))) == 2
        assert len(self.find(rows(*[WORDS] * 2), Rule(100, 0, 800))) == 1

    def test_ragged_gaps_divide_a_ruled_column_only_if_most_lines_have_them(self):
        def count(line_count):
            ragged = [run("Oak", 250 + 5 * index, 300 + 12 * index) for index in range(3)]
            return len(self.find([*rows(*[WORDS[:2]] * line_count), *ragged], Rule(100, 0, 800)))

        assert (count(line_count=4), count(line_count=6)) == (2, 1)


class TestRows:
    @staticmethod
    def rules_above(*indexes):
        return [rule_at(299 + 12 * index) for index in indexes]

    def count_header_lines(self, texts, *ruled_indexes, column_count=3):
        grid = build_grid(rows(*texts), self.rules_above(*ruled_indexes), column_count)
        return len(grid.lines) - len(grid.body_lines)

    @staticmethod
    def count_body_rows(*runs, rules=(), is_ruled=False):
        """The body starts at y = 300, under a ruled header."""
        grid = build_grid([*row(*WORDS, y=288), *runs], [rule_at(299), *rules], is_ruled=is_ruled)
        return len(grid.rows) - grid.header_rows

    def test_a_label_of_two_lines_stays_with_the_values_that_are_centred_on_it(self):
        runs = rows(WORDS, DATA, DATA, y=250, pitch=25)
        runs += [*row("Upper", y=314), *row("", "56", "78", y=319.5), *row("gates", y=325)]
        label, value, _ = build_grid(runs, [rule_at(270)]).rows[-1]
        assert [phrase.text for phrase in label.phrases + value.phrases] == ["Upper", "gates", "56"]

    def test_a_rule_ends_a_header_of_up_to_ten_lines(self):
        assert self.count_header_lines([*[WORDS] * 10, DATA], 10) == 10
        assert self.count_header_lines([*[WORDS] * 12, DATA], 12) == 1

    def test_a_header_has_at_most_three_ruled_bands(self):
        bands = [[""] * index + ["Boats"] for index in range(1, 5)]
        assert self.count_header_lines([*bands, DATA], 1, 2, 3, 4, column_count=5) == 3

    def test_two_lines_above_the_rule_may_look_like_data(self):
        assert self.count_header_lines([WORDS, *[DATA] * 8], 3) == 3
        assert self.count_header_lines([WORDS, *[DATA] * 8], 4) == 1

    def test_without_a_rule_a_header_has_at_most_two_full_lines(self):
        assert self.count_header_lines([WORDS, WORDS, DATA]) == 2
        assert self.count_header_lines([WORDS, WORDS, WORDS, DATA]) == 1

    def test_three_ruled_bands_show_that_every_row_is_ruled(self):
        assert self.count_body_rows(*rows(*[WORDS] * 6), rules=self.rules_above(2, 4)) == 3
        assert self.count_body_rows(*rows(*[WORDS] * 4), rules=self.rules_above(2)) == 4

    def test_a_band_of_a_lattice_is_split_if_it_has_three_rows_of_words(self):
        assert self.count_body_rows(*rows(*[WORDS] * 3), is_ruled=True) == 3
        assert self.count_body_rows(*rows(*[WORDS] * 2), is_ruled=True) == 1

    def test_a_wrapped_line_is_close_to_the_one_above(self):
        assert self.count_body_rows(*rows(DATA, ["and weir"], pitch=16)) == 1
        assert self.count_body_rows(*rows(DATA, ["and weir"], pitch=19)) == 2

    def test_where_rows_are_padded_a_padded_line_with_no_label_is_a_row(self):
        texts = ("Mill", "Oak", "12"), ("Weir", "Elm", "34"), ("", "Ash")
        assert self.count_body_rows(*rows(*texts, pitch=14)) == 3
        assert self.count_body_rows(*rows(*texts, pitch=12)) == 2

    def test_a_label_has_wrapped_if_its_next_word_would_hardly_have_fitted(self):
        rest = *row("", "12", "34"), run("Lock", y=312)
        assert self.count_body_rows(run("Upper mill", width=70), *rest) == 1
        assert self.count_body_rows(run("Upper mill", width=55), *rest) == 2

    def test_close_labels_with_no_rule_between_them_are_one_cell(self):
        def label(pitch):
            runs = [*row(*WORDS, y=288), *rows(("Upper", "1", "2"), DATA, pitch=pitch)]
            grid = build_grid(runs, [rule_at(299), rule_at(311, start=120)], is_ruled=True)
            return grid.to_table().rows[1][0].content[0]

        assert (label(pitch=12), label(pitch=18)) == ("Upper Mill", "Upper")


class TestValidation:
    @staticmethod
    def is_unruled_table(*texts, column_count=3, rules=()):
        return validation.is_unruled_table(build_grid(rows(*texts, pitch=20), rules, column_count))

    @staticmethod
    def is_ruled_table(*texts, column_count=3):
        grid = build_grid(rows(*texts, pitch=20), [rule_at(315)], column_count, is_ruled=True)
        return validation.is_ruled_table(grid)

    @staticmethod
    def is_drawing(width, height):
        curve = VectorShape((0, 0, width, height), is_filled=True, has_curve=True)
        return validation.is_drawing((0, 0, 300, 100), validation.find_curves(Graphics([curve])))

    def test_three_long_lines_are_running_text(self):
        assert validation.is_running_text(column(*[PROSE[:40]] * 3))
        assert not validation.is_running_text(column(*[PROSE[:40]] * 2))
        assert not validation.is_running_text(column(*[PROSE[:30]] * 3))

    def test_running_text_starts_near_the_left_edge(self):
        assert validation.is_running_text([run(PROSE), *column(PROSE, PROSE, x=65, y=312)])
        assert not validation.is_running_text([run(PROSE), *column(PROSE, PROSE, x=80, y=312)])

    def test_a_curve_larger_than_an_icon_marks_a_drawing(self):
        assert (self.is_drawing(20, 20), self.is_drawing(12, 12)) == (True, False)

    def test_a_wide_band_with_round_corners_does_not(self):
        assert (self.is_drawing(180, 20), self.is_drawing(240, 20)) == (True, False)

    def test_most_columns_of_a_lattice_have_text(self):
        assert self.is_ruled_table(WORDS, DATA, column_count=4)
        assert not self.is_ruled_table(WORDS, DATA, column_count=5)

    def test_a_lattice_with_many_spanning_cells_is_a_form(self):
        spanning = "Name of the keeper", "", "34"
        assert self.is_ruled_table(WORDS, DATA, *[spanning] * 2)
        assert not self.is_ruled_table(WORDS, DATA, *[spanning] * 4)

    def test_an_unruled_table_of_words_has_three_rows(self):
        assert self.is_unruled_table(*[WORDS] * 3)
        assert not self.is_unruled_table(*[WORDS] * 2)

    def test_enough_of_its_rows_have_several_cells(self):
        assert self.is_unruled_table(WORDS, DATA, DATA, *[["Weirs"]] * 4, rules=[rule_at(315)])
        assert not self.is_unruled_table(WORDS, DATA, DATA, *[["Weirs"]] * 6, rules=[rule_at(315)])

    def test_enough_of_its_cells_have_text(self):
        assert self.is_unruled_table(WORDS, *[DATA] * 4, column_count=7)
        assert not self.is_unruled_table(WORDS, *[DATA] * 4, column_count=8)

    def test_a_small_table_must_be_fuller(self):
        assert self.is_unruled_table(WORDS, *[DATA] * 3, column_count=4)
        assert not self.is_unruled_table(WORDS, *[DATA] * 3, column_count=5)

    def test_few_phrases_cross_its_separators(self):
        crossing = "The old upper mill", "12", "34"
        assert self.is_unruled_table(WORDS, *[DATA] * 3, *[crossing] * 2)
        assert not self.is_unruled_table(WORDS, *[DATA] * 2, *[crossing] * 3)

    def test_a_sideways_table_has_at_least_six_runs(self):
        def count(*texts):
            boxes = ((each.text, each.box) for each in rows(*texts, pitch=20))
            turned = [Run(t, (600 - y1, x0, 600 - y0, x1), 10, 90) for t, (x0, y0, x1, y1) in boxes]
            return len(finder.find_tables(page(*turned)))

        assert count(("Item", "Qty", "Amount"), ("Rope", "2", "25.00")) == 1
        assert count(("Item", "Qty", "Amount"), ("Rope", "", "25.00")) == 0

    def test_three_numbers_that_fall_by_equal_steps_are_the_axis_of_a_chart(self):
        ticks = [(tick, "12", "34") for tick in ("30", "20", "10")]
        assert self.is_unruled_table(WORDS, *ticks[:2])
        assert not self.is_unruled_table(WORDS, *ticks)
