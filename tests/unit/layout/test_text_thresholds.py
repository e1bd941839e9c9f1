"""Cases on both sides of the thresholds in `layout/params.py`."""

from itertools import accumulate

from docflow.layout import columns, lines, paragraphs, reading_order, watermarks
from docflow.layout.analyze import DocumentStats, analyze
from docflow.layout.page import Block, Run
from tests.support.pages import BOLD, FIXED_PITCH, PROSE, beside, blocks, column, page, run

UNFINISHED = "The keeper walks the towpath every morning and"
CONTINUED = "notes the level of the water in the pound and"


def texts(*runs):
    return [block.text for block in blocks(page(*runs))]


def kinds(*runs):
    return [block.kind for block in blocks(page(*runs))]


class TestLines:
    def test_runs_within_half_an_em_of_one_height_are_one_line(self):
        left = run("Total")
        assert texts(left, beside(left, "due", 5, drop=4)) == ["Total due"]
        assert texts(left, beside(left, "due", 5, drop=6)) == ["Total", "due"]

    def test_small_text_must_be_near_the_middle_of_large_text_to_share_its_line(self):
        left = run("Big", size=30)
        assert texts(left, beside(left, "print", 5, drop=7)) == ["Big print"]
        assert texts(left, beside(left, "print", 5, drop=9)) == ["Big", "print"]

    def test_runs_that_touch_get_no_space(self):
        left = run("tow")
        assert texts(left, beside(left, "path", 0.5)) == ["towpath"]
        assert texts(left, beside(left, "path", 1.5)) == ["tow path"]

    def test_rotated_lines_that_are_close_are_one_aside(self):
        def spine(x):
            return Run("Spine", (x, 300, x + 10, 400), 10, angle=90)

        assert kinds(spine(20), spine(36)) == ["aside"]
        assert kinds(spine(20), spine(39)) == ["aside", "aside"]

    def test_a_drop_cap_three_lines_high_starts_the_first_of_them(self):
        body = column("he keeper walks", "the towpath and", "notes the level", x=67)
        assert texts(run("T", size=34), *body) == [
            "The keeper walks the towpath and notes the level"
        ]

    def test_line_numbers_have_at_most_four_digits(self):
        def found(first):
            numbers = column(*map(str, range(first, first + 4)), x=10)
            return len(lines.find_line_numbers([*numbers, *column(*[CONTINUED] * 4)]))

        assert (found(1001), found(10001)) == (1, 0)

    def test_numbers_count_lines_if_a_third_of_them_stand_in_mid_sentence(self):
        def found(count):
            body = column(*[UNFINISHED] * (6 - count), *[CONTINUED] * count)
            return len(lines.find_line_numbers([*column(*"123456", x=10), *body]))

        assert (found(2), found(1)) == (1, 0)


class TestColumns:
    @staticmethod
    def is_one_line(left, right, gap, source=None, **fields):
        """By default the source gives the right side first, so only their places can join them."""
        first = run(left)
        runs = [first, beside(first, right, gap, **fields)]
        source = f"{right} {left}" if source is None else source
        return len(columns.find_lines(columns.split_rows(runs), source)) == 1

    @staticmethod
    def count_lines(*columns_of_runs):
        """The source gives the columns a row at a time, so only a gutter can part them."""
        runs = [each for row in zip(*columns_of_runs, strict=True) for each in row]
        return len(columns.find_lines(columns.split_rows(runs), page(*runs).source_text))

    def test_a_narrow_gap_is_a_space_whatever_the_source_says(self):
        assert self.is_one_line("Upper", "mill", 5, size=11)
        assert not self.is_one_line("Upper", "mill", 8, size=11)

    def test_a_space_in_text_of_one_size_may_stretch_to_an_em(self):
        assert self.is_one_line("Upper", "mill", 9)
        assert not self.is_one_line("Upper", "mill", 12)

    def test_a_stretched_space_needs_level_baselines(self):
        assert self.is_one_line("Upper", "mill", 9, drop=2)
        assert not self.is_one_line("Upper", "mill", 9, drop=4)

    def test_a_number_belongs_to_text_up_to_eight_ems_away(self):
        assert self.is_one_line("1.", "Sweep", 70)
        assert not self.is_one_line("1.", "Sweep", 90)

    def test_a_far_symbol_is_not_on_the_line_but_a_far_check_box_is(self):
        assert self.is_one_line("the toll", "{", 35)
        assert not self.is_one_line("the toll", "{", 50)
        assert self.is_one_line("the toll", "☒", 200)

    def test_a_short_label_is_joined_to_its_value(self):
        assert self.is_one_line("Name of the keeper:", "Ada", 30)
        assert not self.is_one_line("The keeper gave these reasons for it:", "Ada", 30)

    def test_consecutive_text_is_one_line_unless_one_side_is_twice_the_size(self):
        assert self.is_one_line("Upper", "mill", 30, "Upper mill", size=19)
        assert not self.is_one_line("Upper", "mill", 30, "Upper mill", size=22)

    def test_right_to_left_text_is_one_line_if_its_sizes_are_close(self):
        assert self.is_one_line("שלום", "עולם", 30, size=12)
        assert not self.is_one_line("שלום", "עולם", 30, size=15)

    def test_only_the_letters_near_a_gap_are_looked_up_in_the_source(self):
        source = "Cafe by the second lock opens"
        assert self.is_one_line("Café by the second lock", "opens", 30, source, size=14)
        assert not self.is_one_line("Cafe by the sécond lock", "opens", 30, source, size=14)

    def test_a_row_follows_full_size_words_that_drift_but_not_a_superscript(self):
        drifting = [run("word", 50 + 25 * index, 300 + 3 * index) for index in range(4)]
        scripts = [run("x"), run("2", 55, 297.5, size=7), run("i", 59, 305.5, size=7)]
        assert columns.group_rows(drifting) == [drifting]
        assert columns.group_rows(scripts) == [scripts]

    def test_a_gutter_needs_eight_ems_of_text_on_each_side(self):
        right = column(*["east"] * 3, x=200, width=100)
        assert self.count_lines(column(*["west"] * 3, width=90), right) == 6
        assert self.count_lines(column(*["west"] * 3, width=70), right) == 3

    def test_a_column_may_have_spaces_that_are_clearly_narrower_than_its_gutter(self):
        def count(space):
            places = [(100 - space, 45), (145, 45), (210, 100)]
            return self.count_lines(*(column(*["word"] * 3, x=x, width=w) for x, w in places))

        assert (count(space=14), count(space=18)) == (6, 3)

    def test_the_rows_of_a_gutter_are_near_each_other(self):
        def count(pitch):
            sides = (column(*["word"] * 3, x=x, width=100, pitch=pitch) for x in (50, 200))
            return self.count_lines(*sides)

        assert (count(pitch=25), count(pitch=70)) == (6, 3)

    def test_a_row_that_starts_well_left_of_the_next_column_crosses_the_gutter(self):
        def count(outdent):
            right = column(*["east"] * 4, x=200, width=100)
            right[0] = run("east", 200 - outdent, width=100)
            return self.count_lines(column(*["west"] * 4, width=100), right)

        assert (count(outdent=3), count(outdent=6)) == (8, 7)


class TestParagraphs:
    @staticmethod
    def line_counts(*runs):
        return [block.line_count for block in blocks(page(*runs))]

    def at_pitches(self, text, *pitches):
        return self.line_counts(*(run(text, y=y) for y in accumulate(pitches, initial=300)))

    def test_a_paragraph_may_be_double_spaced_but_no_more(self):
        assert self.at_pitches(CONTINUED, 24, 24) == [3]
        assert self.at_pitches(CONTINUED, 30, 30) == [1, 1, 1]

    def test_a_little_extra_space_starts_a_paragraph(self):
        assert self.at_pitches(UNFINISHED, 12, 12, 14) == [4]
        assert self.at_pitches(UNFINISHED, 12, 12, 16) == [3, 1]

    def test_it_takes_more_space_to_start_one_in_mid_sentence(self):
        assert self.at_pitches(CONTINUED, 12, 12, 19) == [4]
        assert self.at_pitches(CONTINUED, 12, 12, 21) == [3, 1]

    def test_the_tighter_pitch_is_the_usual_one_even_if_half_the_lines_are_spaced(self):
        assert self.at_pitches(UNFINISHED, 12, 16, 12, 16) == [2, 2, 1]

    def test_widely_spaced_sentences_are_separate_paragraphs(self):
        assert self.at_pitches(PROSE, 17, 17) == [3]
        assert self.at_pitches(PROSE, 19, 19) == [1, 1, 1]

    def test_a_change_of_size_starts_a_paragraph(self):
        def counts(size):
            return self.line_counts(run(PROSE), run(PROSE, y=312, size=size, width=380))

        assert (counts(10.5), counts(11)) == ([2], [1, 1])

    def test_an_indent_starts_a_paragraph(self):
        assert self.line_counts(*column(PROSE, PROSE), run(PROSE, x=55, y=324)) == [3]
        assert self.line_counts(*column(PROSE, PROSE), run(PROSE, x=58, y=324)) == [2, 1]

    def test_a_line_ends_a_paragraph_if_the_next_word_would_easily_have_fitted(self):
        assert self.line_counts(run(PROSE, width=350), run(PROSE, y=312)) == [2]
        assert self.line_counts(run(PROSE, width=335), run(PROSE, y=312)) == [1, 1]

    def test_a_line_is_short_only_beside_the_lines_near_it(self):
        def counts(narrow):
            rest = column(*[CONTINUED] * narrow, UNFINISHED, y=312)
            return self.line_counts(run(UNFINISHED, width=400), *rest)

        assert (counts(narrow=3), counts(narrow=4)) == ([4, 1], [6])

    def test_a_gap_of_four_ems_is_a_tab(self):
        left = run("Keeper")
        assert paragraphs.has_tab([left, beside(left, "Ada", 50)])
        assert not paragraphs.has_tab([left, beside(left, "Ada", 35)])

    def test_the_gap_after_a_short_number_is_not_a_tab(self):
        assert not paragraphs.has_tab([run("10.2.14"), run("Locks", x=200)])
        assert paragraphs.has_tab([run("2024-05-01"), run("Locks", x=200)])

    def test_typewritten_words_are_prose_only_if_they_are_longer_than_a_label(self):
        body = column(PROSE, PROSE, y=400)
        assert kinds(run(PROSE, font=FIXED_PITCH), *body) == ["paragraph", "paragraph"]
        assert kinds(run(UNFINISHED, font=FIXED_PITCH), *body) == ["code", "paragraph"]

    def test_a_fixed_pitch_page_is_typewritten_unless_one_character_in_200_is_a_symbol(self):
        def first_kind(prose_lines):
            body = column(*[PROSE] * prose_lines, y=400, font=FIXED_PITCH)
            return kinds(run("level = 3", font=FIXED_PITCH), *body)[0]

        assert (first_kind(prose_lines=3), first_kind(prose_lines=2)) == ("paragraph", "code")

    def test_a_sentence_continues_in_the_next_column_past_a_few_captions(self):
        def first_line_count(notes):
            captions = column(*["Figure 1. A gate."] * notes, y=340, pitch=20, size=7)
            west, east = (
                column(UNFINISHED, CONTINUED),
                run("shuts the gates behind the boats.", x=320),
            )
            return self.line_counts(*west, *captions, east)[0]

        assert (first_line_count(notes=7), first_line_count(notes=8)) == (3, 2)


class TestCaptionedValues:
    @staticmethod
    def is_table(name="Ada Finch", gap=2):
        labels = run("Keeper", font=BOLD), run("Lock", x=300, font=BOLD)
        values = run(name, y=310 + gap), run("Upper mill", x=300, y=310 + gap)
        return kinds(*labels, *values) == ["table"]

    def test_a_value_starts_within_an_em_of_its_label(self):
        assert (self.is_table(gap=9), self.is_table(gap=11)) == (True, False)

    def test_a_value_has_at_most_32_characters(self):
        assert self.is_table("Ada Finch of the Northwich Locks")
        assert not self.is_table("Ada Finch of the Middlewich Locks")


class TestReadingOrder:
    @staticmethod
    def block(text, box, size=10, line_count=3):
        runs = [run(text, size=size)]
        return Block("paragraph", box, runs, text=text, size=size, line_count=line_count)

    def order(self, west=(50, 190), gap=10):
        """Sort two columns of two blocks: `a` over `b` in the west, `c` over `d` in the east."""
        boxes = [(x0, y, x1, y + 40) for x0, x1 in (west, (200, 400)) for y in (300, 340 + gap)]
        ordered = reading_order.sort_blocks(list(map(self.block, "abcd", boxes)))
        return "".join(block.text for block in ordered)

    def test_a_narrow_column_is_read_with_what_is_beside_it(self):
        assert (self.order(west=(50, 130)), self.order(west=(50, 110))) == ("abcd", "acbd")

    def test_a_footnote_comes_after_the_prose_of_every_column(self):
        west, east = (self.block(PROSE, (x, 300, x + 200, 400)) for x in (50, 300))
        note = self.block("1 A note.", (50, 420, 250, 430), size=7)
        assert reading_order.sort_blocks([west, note, east]) == [west, east, note]

    def test_columns_may_overlap_slightly(self):
        assert (self.order(west=(50, 202)), self.order(west=(50, 205))) == ("abcd", "acbd")

    def test_columns_end_at_a_tall_blank_band(self):
        assert (self.order(gap=90), self.order(gap=120)) == ("abcd", "acbd")

    def test_a_quote_comes_last_if_it_reaches_well_into_a_paragraph_of_three_lines(self):
        def last(depth, line_count):
            quote = self.block("quote", (50, 300, 200 + depth, 340), size=14)
            wrapping = self.block("wrapping", (200, 300, 400, 400), line_count=line_count)
            below = self.block("below", (50, 420, 400, 460))
            return reading_order.sort_blocks([quote, wrapping, below])[-1].text

        assert last(depth=8, line_count=3) == "quote"
        assert last(depth=4, line_count=3) == last(depth=8, line_count=2) == "below"


class TestHeadings:
    @staticmethod
    def is_heading(line_count, **fields):
        title = column("Locks and weirs of", *["the northern canal"] * (line_count - 1), **fields)
        return kinds(*title, run(PROSE, y=600)) == ["heading", "paragraph"]

    def test_a_bold_heading_has_at_most_two_lines(self):
        assert self.is_heading(2, font=BOLD)
        assert not self.is_heading(3, font=BOLD)

    def test_a_large_heading_has_at_most_three_lines(self):
        assert self.is_heading(3, size=12)
        assert not self.is_heading(4, size=12)

    def test_a_heading_of_display_size_has_at_most_200_characters(self):
        assert self.is_heading(10, size=16, pitch=18)
        assert not self.is_heading(11, size=16, pitch=18)


class TestWatermarks:
    @staticmethod
    def is_watermark(size, grey, line_count=1):
        """The word lies across the middle of some lines of prose."""
        top = 300 + (12 * line_count - 2 - size) / 2
        mark = run("DRAFT", y=top, size=size, color=(grey, grey, grey, 255))
        found = watermarks.find_watermarks([*column(*[PROSE] * line_count), mark])
        return [block.text for block in found] == ["DRAFT"]

    def test_a_level_watermark_is_about_twice_the_size_of_the_text(self):
        assert self.is_watermark(size=20, grey=200)
        assert not self.is_watermark(size=18, grey=200)

    def test_over_one_line_it_must_be_pale(self):
        assert self.is_watermark(size=60, grey=128)
        assert not self.is_watermark(size=60, grey=100)

    def test_a_black_one_must_cover_two_lines(self):
        assert self.is_watermark(size=60, grey=0, line_count=2)
        assert not self.is_watermark(size=60, grey=0, line_count=1)


class TestMargins:
    @staticmethod
    def count_header_lines(*tops):
        """Each argument is the runs at the top of one page. The first page's header is counted."""
        pages = [page(*runs, run(PROSE)) for runs in tops]
        return sum(block.kind == "header" for block in blocks(*pages))

    def test_a_page_number_near_the_edge_needs_no_repeat(self):
        assert self.count_header_lines([run("7", y=90)]) == 1
        assert self.count_header_lines([run("7", y=190)]) == 0

    def test_a_repeated_page_number_may_be_a_fifth_of_the_way_down(self):
        assert self.count_header_lines(*[[run("7", y=145)]] * 3) == 1
        assert self.count_header_lines(*[[run("7", y=170)]] * 3) == 0

    def test_a_line_like_the_body_must_recur_at_about_its_height(self):
        title = [run("Keep the gates shut.", y=80)]
        assert self.count_header_lines(title) == 0
        assert self.count_header_lines(title, [run("Keep the gates shut.", y=84)]) == 1
        assert self.count_header_lines(title, [run("Keep the gates shut.", y=90)]) == 0

    def test_a_header_has_at_most_four_lines(self):
        address = column("Canal Trust", "Mill Lane", "Upper Weir", "Northshire", "England", y=42)
        assert self.count_header_lines(address[:4], address[:4]) == 4
        assert self.count_header_lines(address, address) == 0

    def test_a_header_stands_apart_from_the_body(self):
        def count(gap):
            top = [run("Canal handbook", y=60), *column(*[PROSE] * 5, y=70 + gap)]
            return self.count_header_lines(top, top)

        assert (count(gap=8), count(gap=4)) == (1, 0)

    def test_a_large_number_is_not_a_page_number(self):
        assert self.count_header_lines([run("7", y=40, size=12)]) == 1
        assert self.count_header_lines([run("7", y=40, size=14)]) == 0

    def test_a_page_number_stands_apart_from_the_rest_of_its_line(self):
        title = run("Canal handbook", y=130)
        assert self.count_header_lines([title, beside(title, "7", 20)]) == 1
        assert self.count_header_lines([title, beside(title, "7", 10)]) == 0

    def test_a_deep_page_number_where_other_pages_have_their_body_needs_three_repeats(self):
        def count(repeats):
            full = column(*[PROSE] * 8, y=120)
            return self.count_header_lines(*[[run("7", y=130)]] * repeats, full, full)

        assert (count(repeats=3), count(repeats=2)) == (1, 0)

    def count_lone_header(self, text="Canal handbook", y=80, size=10, gap=30):
        """The line is on one page only, with `gap` points between it and the body."""
        body = column(*[PROSE] * 8, y=y + size + gap)
        return self.count_header_lines([run(text, y=y, size=size), *body])

    def test_a_lone_line_needs_two_signs_such_as_small_print_and_a_wide_gap(self):
        assert self.count_lone_header(size=9) == 1
        assert self.count_lone_header(size=9.6) == 0

    def test_a_wide_gap_is_more_than_a_blank_line(self):
        assert self.count_lone_header(size=8, gap=12) == 1
        assert self.count_lone_header(size=8, gap=9) == 0

    def test_being_far_out_is_a_sign(self):
        assert (self.count_lone_header(y=52), self.count_lone_header(y=56)) == (1, 0)

    def test_being_outermost_is_a_second_sign(self):
        assert self.count_lone_header(y=36, gap=8) == 1
        assert self.count_lone_header(y=40, gap=8) == 0

    def test_a_lone_line_with_many_lower_case_words_is_prose(self):
        assert self.count_lone_header(f"Notes {'on ' * 8}Locks", size=8) == 1
        assert self.count_lone_header(f"Notes {'on ' * 9}Locks", size=8) == 0

    def test_ten_points_is_not_too_large_beside_a_body_of_small_print(self):
        def first_kind(size):
            only = page(run("Canal handbook", y=30, size=size), *column(*[PROSE] * 3, size=6))
            return analyze(only, DocumentStats.from_pages([only]))[0].kind

        assert (first_kind(size=10), first_kind(size=11)) == ("header", "heading")

    def test_sideways_text_near_the_left_or_right_edge_is_a_margin(self):
        def last_kind(x):
            spine = Run("Spine", (x, 300, x + 10, 400), 10, angle=90)
            return kinds(run(PROSE, x=110), spine)[-1]

        assert last_kind(x=60) == last_kind(x=530) == "footer"
        assert last_kind(x=70) == last_kind(x=520) == "aside"
