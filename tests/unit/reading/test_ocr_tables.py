"""Tables on scans: their rules, their shading, and the phrases that their print is cut into."""

from dataclasses import replace

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont

from docflow.reading.ocr.imaging import background, rules, shading
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.imaging.segmentation import Segmenter
from docflow.reading.ocr.recognizers import table_text
from docflow.reading.ocr.words import OcrWord
from tests.support.printing import saved
from tests.support.reading import read

FONT = ImageFont.load_default(28)
STOCK = [["Item", "Stock", "Sold"], ["Mugs", "7", "0"], ["Flags", "-", "4"], ["Rope", "5.4", "12"]]
TASKS = [["Task", "Owner"], ["Paint the\nNorth Gate", "Alice\nBrown"], ["Order rope", "Tom Reed"]]


def blank():
    return Image.new("L", (900, 400), "white")


def table(rows, shades=(255,), ink=0, rule=None, pitch=60):
    """Draw cells that are 260 pixels wide from (60, 40), with the rows shaded in turn."""
    image = blank()
    draw = ImageDraw.Draw(image)
    for index, row in enumerate(rows):
        y = 40 + pitch * index
        for x, text in zip((60, 320, 580), row, strict=False):
            draw.rectangle((x, y, x + 260, y + pitch), shades[index % len(shades)], rule, 2)
            draw.text((x + 20, y + 12), text, ink, FONT)
    return image


def written(text, font=FONT):
    image = blank()
    ImageDraw.Draw(image).text((60, 100), text, 0, font)
    return image


def ink_box(image):
    return ImageChops.invert(image).point(lambda level: 255 * (level > 105)).getbbox()


def middles(boxes, axis):
    return sorted((box[axis] + box[axis + 2]) / 2 for box in boxes)


def phrases(image, column_rules=()):
    segmenter = Segmenter.from_image(image, column_rules)
    return [segmenter.trim(box) for box in segmenter.cut() if segmenter.is_phrase(box)]


class Reciter:
    """A recogniser that reads the same word in every box."""

    def __init__(self, text, confidence=0.95):
        self.word = OcrWord(text, (0, 0, 0, 0), confidence, (0, 0, 0, 0))

    def read_lines(self, image, boxes):
        return [[replace(self.word, box=box, line=box)] for box in boxes]


class TestRules:
    @pytest.mark.parametrize(("shade", "level"), [(255, 0), (255, 225), (200, 120)])
    def test_dark_and_pale_rules_are_found(self, shade, level):
        _, found = rules.remove(table(STOCK, [shade], rule=level))
        assert middles(found.horizontal, 1) == pytest.approx([40, 100, 160, 220, 280], abs=2)
        assert middles(found.vertical, 0) == pytest.approx([60, 320, 580, 840], abs=2)

    def test_only_the_rules_are_erased(self):
        assert rules.remove(table(STOCK, rule=0))[0] == table(STOCK)

    def test_a_letter_on_a_pale_rule_stays_whole(self):
        image, ruled = written("Flagpole"), blank()
        ImageDraw.Draw(ruled).line((20, 120, 880, 120), 220, 2)
        clean, found = rules.remove(ImageChops.darker(image, ruled))
        assert len(found.horizontal) == 1
        assert ImageChops.difference(clean, image).getextrema()[1] < 105

    def test_the_column_rules_of_a_single_row_are_found(self):
        clean, found = rules.remove(table(STOCK[:1], rule=0))
        assert middles(found.vertical, 0) == pytest.approx([60, 320, 580, 840], abs=2)
        assert clean == table(STOCK[:1])

    def test_large_letters_are_no_rules(self):
        image = written("HILL", ImageFont.load_default(160))
        assert rules.remove(image) == (image, PageRules([], []))


class TestShading:
    @staticmethod
    def edges(image):
        return middles(shading.find_edges(image, background.estimate(image)), 1)

    def test_rows_that_are_shaded_in_turn_have_edges(self):
        assert self.edges(table(STOCK, [240, 255])) == pytest.approx([40, 100, 160, 220], abs=2)

    def test_a_shadow_has_none(self):
        assert self.edges(Image.linear_gradient("L").resize((900, 400))) == []


class TestPhrases:
    def test_a_rule_divides_words_that_a_space_does_not(self):
        image = written("120   340")
        left, _, right, _ = ink_box(image)
        middle = (left + right) // 2
        assert len(phrases(image)) == 1
        assert len(phrases(image, [(middle - 1, 0, middle + 1, 400)])) == 2

    def test_what_is_left_of_a_rule_is_not_in_the_phrase_beside_it(self):
        image = written("Mugs")
        ImageDraw.Draw(image).line((54, 100, 54, 140), 0)
        assert phrases(image, [(50, 0, 55, 400)]) == [ink_box(written("Mugs"))]

    def test_lines_that_touch_are_parted(self):
        image = written("Tide tables\nShackles")
        ImageDraw.Draw(image).text((500, 250), "Mugs\nFlags\nRope", 0, FONT)
        ImageDraw.Draw(image).line((90, 110, 90, 150), 0, 2)
        assert len(phrases(image)) == 5

    def test_a_dot_leader_is_left_out_and_a_full_stop_is_not(self):
        assert phrases(written("Mugs . . . . . .")) == [ink_box(written("Mugs"))]
        assert phrases(written("Mugs.")) == [ink_box(written("Mugs."))]

    def test_a_speck_is_left_out_and_a_minus_sign_is_not(self):
        image = written("11")
        ImageDraw.Draw(image).rectangle((40, 116, 42, 118), 0)
        assert phrases(image) == [ink_box(written("11"))]
        assert phrases(written("-   11")) == [ink_box(written("-   11"))]

    def test_scattered_specks_are_no_phrase(self):
        image = written("Mugs")
        ImageDraw.Draw(image).point([(400 + 7 * step, 105 + step) for step in range(20)], 0)
        assert phrases(image) == [ink_box(written("Mugs"))]

    def test_a_solid_block_is_no_phrase(self):
        image = written("Mugs")
        ImageDraw.Draw(image).rectangle((400, 105, 440, 130), 0)
        assert phrases(image) == [ink_box(written("Mugs"))]


class TestTableText:
    def test_prose_is_left_to_be_read_with_the_page(self):
        image = written("The boards were dry.\nThe timber came by train.\nAll of it was sold.")
        assert table_text.read(image, PageRules(), Reciter("word")) == ([], image)

    def test_so_is_what_reads_badly(self):
        image = table(STOCK)
        assert table_text.read(image, PageRules(), Reciter("word", 0.3)) == ([], image)

    def test_a_dash_is_read_in_the_line_of_its_neighbour(self):
        words, _ = table_text.read(table(STOCK), PageRules(), Reciter("word"))
        [dash] = [word for word in words if word.text == "-"]
        assert words[words.index(dash) - 1].line == dash.line

    def test_a_dropped_decimal_point_is_restored(self):
        image = table([["18", "1.8"], ["18", "1,8"], ["18", "18"]])
        words, rest = table_text.read(image, PageRules(), Reciter("18"))
        assert [word.text for word in words] == ["18", "1.8", "18", "1,8", "18", "18"]
        assert ink_box(rest) is None


@pytest.mark.parametrize(
    ("rows", "style"),
    [
        (STOCK, {"rule": 215}),
        (STOCK, {"shades": [70], "ink": 255, "rule": 255}),
        ([*TASKS, ["Count flags", "Mary Stone"]], {"shades": [235, 255], "pitch": 84}),
    ],
    ids=["pale rules", "white on dark", "shaded in turn"],
)
def test_a_scanned_table_keeps_its_cells(rows, style):
    expected = [[text.replace("\n", " ") for text in row] for row in rows]
    assert read("a.png", saved(table(rows, **style))).rows == expected
