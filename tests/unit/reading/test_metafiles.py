import gzip
from struct import pack

import pytest

from tests.support.metafiles import emf, font, plus, read_pasted, record, text, wmf

GLYPH_INDEX = 0x10


def test_text_is_read_from_the_top_down_and_the_picture_is_still_stored():
    picture = emf(text(10, 90, "Last"), text(200, 10, "right"), text(10, 10, "Top left"))
    reading = read_pasted(picture)
    assert (reading.texts, reading.notices) == (["Top left right", "Last"], [])
    assert [(stored.kind, stored.data) for stored in reading.pictures] == [("image/emf", picture)]


def test_a_table_drawn_by_columns_keeps_its_rows_and_its_empty_cells():
    rows = [["Tree", "2023", "2024"], ["Oak", "41", "52"], ["Ash", "", "7"], ["Elm", "3", "9"]]
    cells = [text(120 * x, 30 * y, rows[y][x]) for x in range(3) for y in range(4)]
    assert read_pasted(emf(*cells)).rows == rows


def test_letters_that_are_drawn_one_by_one_form_words():
    letters = [text(12 * index, 10, letter) for index, letter in enumerate("Do not")]
    assert read_pasted(emf(*letters)).texts == ["Do not"]


def test_an_exponent_and_struck_text_are_marked():
    power = [text(0, 10, "10"), font(size=12), text(20, 8, "6")]
    struck = [font(is_struck=True), text(0, 60, "not")]
    assert read_pasted(emf(*power, *struck)).texts == ["10⁶", "~~not~~"]


def test_text_that_is_drawn_twice_in_one_place_is_given_once():
    assert read_pasted(emf(text(0, 0, "Total"), text(0, 0, "Total"))).texts == ["Total"]


def test_text_with_a_shadow_is_given_once_and_a_doubled_letter_twice():
    shadowed = [text(2, 2, "Net total"), text(0, 0, "Net total")]
    letters = [text(5 * index, 50, letter) for index, letter in enumerate("ill")]
    assert read_pasted(emf(*shadowed, *letters)).texts == ["Net total", "ill"]


def test_a_page_transform_with_no_scale_as_libreoffice_writes_it_is_no_damage():
    comment = record(70, pack("<I4sHHII", 16, b"EMF+", 0x4030, 1, 12, 0))
    reading = read_pasted(emf(comment, text(0, 0, "Oak")))
    assert (reading.texts, reading.notices) == (["Oak"], [])


def test_a_metafile_inside_another_is_a_warning():
    image = pack("<I4sHH4I", 24, b"EMF+", 0x4008, 0x500, 20, 8, 0xDBC01002, 2)
    reading = read_pasted(emf(record(70, image), text(0, 0, "Oak")))
    assert (reading.texts, reading.notices[0].code) == (["Oak"], "image-unreadable")


def test_a_turned_label_follows_the_level_text():
    picture = emf(font(degrees=90), text(0, 50, "Tonnes"), font(), text(50, 50, "2024"))
    assert read_pasted(picture).texts == ["2024", "Tonnes"]


def test_positions_follow_the_transform_until_it_is_restored():
    moved = [record(33), record(35, pack("<6f", 1, 0, 0, 1, 0, 100)), text(0, 0, "Low")]
    picture = emf(*moved, record(34, pack("<i", -1)), text(0, 50, "High"))
    assert read_pasted(picture).texts == ["High", "Low"]


def test_a_y_axis_that_points_up_is_read_from_the_top():
    metric = record(17, pack("<I", 2))
    picture = emf(metric, text(0, -300, "Low"), text(0, -100, "High"))
    assert read_pasted(picture).texts == ["High", "Low"]


@pytest.mark.parametrize(
    ("charset", "codec", "words"),
    [(0, "cp1252", "€5–9"), (204, "cp1251", "Итого"), (128, "cp932", "合計 12")],
)
def test_bytes_are_read_in_the_fonts_charset(charset, codec, words):
    data = words.encode(codec)
    assert read_pasted(emf(font(charset=charset), text(0, 0, data))).texts == [words]
    reading = read_pasted(wmf(charset, (0, 50, b"Below"), (0, 0, data)))
    assert (reading.texts, reading.pictures[0].kind) == ([words, "Below"], "image/wmf")


def test_a_symbol_font_gives_its_symbols():
    assert read_pasted(emf(font("Symbol", charset=2), text(0, 0, b"m\xb3"))).texts == ["μ≥"]


def test_a_short_text_record_is_read():
    assert read_pasted(emf(record(108, pack("<8x2I12x", 3, 0x300) + b"Oak"))).texts == ["Oak"]


def test_numbers_of_glyphs_are_a_warning_and_not_text():
    reading = read_pasted(emf(text(0, 0, "2DN", GLYPH_INDEX), text(0, 50, "Ash")))
    assert (reading.texts, reading.notices[0].code) == (["Ash"], "image-unreadable")


@pytest.mark.parametrize(
    "records",
    [
        [plus(0, 0, "Oak", is_dual=False)],
        [plus(5, 5, "Oak", is_dual=True), text(0, 0, "Oak")],
        [plus(0, 0, "Oak", is_dual=True), text(0, 0, "2DN", GLYPH_INDEX)],
    ],
    ids=["alone", "dual", "dual with glyphs"],
)
def test_emf_plus_text_is_read_once(records):
    reading = read_pasted(emf(*records))
    assert (reading.texts, reading.notices) == (["Oak"], [])


def test_a_gzipped_metafile_is_read_and_stored_unpacked():
    picture = emf(text(0, 0, "Oak"))
    reading = read_pasted(gzip.compress(picture))
    assert (reading.texts, reading.pictures[0].data) == (["Oak"], picture)


def test_a_metafile_that_is_cut_short_gives_what_it_has_and_a_warning():
    reading = read_pasted(emf(text(0, 0, "Oak"), text(0, 50, "Ash"))[:-40])
    assert (reading.texts, reading.notices[0].code) == (["Oak"], "image-unreadable")


def test_a_cropped_metafile_is_drawn_as_a_bitmap_without_the_text_cut_away():
    picture = emf(text(10, 10, "Price"), text(10, 150, "Margin"))
    reading = read_pasted(picture, 'cropbottom=".5"')
    [stored] = reading.pictures
    assert (stored.kind, round(stored.width / stored.height)) == ("image/png", 4)
    assert (reading.texts, reading.notices[0].code) == (["Price"], "hidden-content")
    whole = read_pasted(picture, 'cropbottom=".5"', hidden="keep")
    assert (whole.texts, whole.pictures[0].data) == (["Price", "Margin"], picture)


def test_rules_keep_figures_under_headings_that_are_aligned_to_the_other_side():
    def line(*ends):
        return record(87, pack("<16xI4h", 2, *ends))

    rows = [["Tree", "Sown", "Lost"], ["Oak", "41", "5"], ["Ash", "70", "9"]]
    cells = [
        text(120 * x + (117 - 10 * len(cell) if cell.isdigit() else 3), 30 * y + 4, cell)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
    ]
    rules = [line(0, 30 * n, 360, 30 * n) + line(120 * n, 0, 120 * n, 90) for n in range(4)]
    assert read_pasted(emf(*cells, *rules)).rows == rows


def test_figures_in_cells_that_nearly_touch_stay_apart():
    assert read_pasted(emf(text(0, 0, "865"), text(34, 0, "12"))).texts == ["865 12"]
