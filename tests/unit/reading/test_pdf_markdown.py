"""What Markdown shows of a PDF: links, emphasis, code, lists, quotes, captions and alt text."""

import pytest

from docflow.model.elements import Category, Span, Style
from docflow.rendering import links
from docflow.rendering.markdown import MarkdownRenderer
from tests.support.printing import pdf, typed
from tests.support.raw_pdf import raw_pdf, show, stream
from tests.support.reading import read

URL = "https://a.test/"
PROSE = "The keeper walks the towpath every morning and notes the level of the water."
BODY = "".join(show(PROSE, y=300 - 12 * line) for line in range(4))
FONTS = (
    "/B <</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>"
    "/I <</Type/Font/Subtype/Type1/BaseFont/Helvetica-Oblique>>"
)


def read_page(content, text_format="markdown", fonts=FONTS, **parts):
    data = raw_pdf(content, fonts=fonts, **parts)
    return read("a.pdf", data, strategy="fast", text_format=text_format)


def markdown(content, **parts):
    """Return the Markdown of each element but `BODY`."""
    renderer, elements = MarkdownRenderer(), read_page(content, **parts).elements
    return [links.extract(renderer.render(e)[1])[0] for e in elements if PROSE not in e.text]


def mixed(*parts, x=72, y=500):
    """Show parts such as "B:bold" on one line. One with no prefix is in the regular font."""
    pairs = (part.split(":", 1) if part[1:2] == ":" else ("F", part) for part in parts)
    return f" BT {x} {y} Td {' '.join(f'/{font} 10 Tf ({text}) Tj' for font, text in pairs)} ET\n"


def link(rect, url=URL, entries=""):
    return f"<</Subtype/Link/Rect[{rect}]/A <</S/URI/URI({url})>> {entries}>>"


def annots(*annotations):
    return f"/Annots [{' '.join(annotations)}]"


class TestLinks:
    LINE = show("Read the rules today.")
    RULES = "114 497 137 509"

    @pytest.mark.parametrize("rotation", [0, 90, 180, 270])
    def test_a_link_is_on_the_words_that_it_covers_in_plain_text_too(self, rotation):
        page = annots(link(self.RULES)) + f"/Rotate {rotation}"
        [element] = read_page(self.LINE, "plain", page=page).elements
        assert element.content == (Span("Read the "), Span("rules", href=URL), Span(" today."))

    def test_sideways_text_has_its_links(self):
        turned = show("Read the rules today.", 72, -500, state="0 1 -1 0 0 0 cm")
        page = annots(link("491 114 503 137"))
        assert markdown(BODY + turned, page=page) == [f"Read the [rules]({URL}) today."]

    @pytest.mark.parametrize("rect", ["137 509 114 497", "114 497 130 509", "108 488 143 520"])
    def test_a_box_that_is_a_little_off_takes_whole_words(self, rect):
        assert markdown(self.LINE, page=annots(link(rect))) == [f"Read the [rules]({URL}) today."]

    def test_quads_follow_a_link_over_a_hyphen_at_a_lines_end(self):
        text = show("Read the naviga-") + show("tion rules today.", y=488)
        quads = "/QuadPoints[114 509 150 509 114 497 150 497 72 497 113 497 72 485 113 485]"
        assert markdown(text, page=annots(link("72 485 150 509", entries=quads))) == [
            f"Read the [navigation rules]({URL}) today."
        ]

    @pytest.mark.parametrize(
        ("first", "rest"), [("https://a.test/canal-", "map"), ("https://a.test/can", "al-map")]
    )
    def test_an_address_that_wraps_is_whole(self, first, rest):
        page = annots(link("72 485 200 509", "https://a.test/canal-map"))
        assert markdown(show(first) + show(rest, y=488), page=page) == [f"<{URL}canal-map>"]

    @pytest.mark.parametrize(
        ("written", "url"),
        [
            ("www.a.test", "http://www.a.test"),
            (r"https://a.test/\303\251", URL + "é"),
            (r"https://a.test/\351", URL + "é"),
        ],
    )
    def test_an_address_is_read_as_a_viewer_reads_it(self, written, url):
        [element] = read_page(self.LINE, page=annots(link(self.RULES, written))).elements
        assert element.content[1].href == url

    def test_a_hidden_link_and_one_within_the_file_are_plain_text(self):
        inner = f"<</Subtype/Link/Rect[{self.RULES}]/Dest[3 0 R/Fit]>>"
        page = annots(inner, link(self.RULES, entries="/F 2"))
        assert markdown(self.LINE, page=page) == ["Read the rules today."]

    def test_a_heading_and_an_item_keep_their_links(self):
        heading = show("Chapter 4", y=630, size=20) + show("Canal locks", y=600, size=24)
        page = annots(link("140 595 200 620"), link("83 497 110 509"))
        assert markdown(heading + show("1. Open it") + BODY, page=page) == [
            f"# Chapter 4 Canal [locks]({URL})",
            f"1. [Open]({URL}) it",
        ]

    def test_a_cell_that_is_cut_from_a_line_keeps_its_link(self):
        rules = "".join(f"70 {y} 45 20 re 115 {y} 85 20 re S " for y in (495, 475, 455))
        rows = ["Name   Town", "Dutton Acton", "Hunts  Barton"]
        cells = "".join(show(row, 76, 500 - 20 * n, font="M") for n, row in enumerate(rows))
        [table] = markdown(rules + cells + BODY, page=annots(link("117 477 150 489")))
        assert f"| Dutton | [Acton]({URL}) |" in table


class TestEmphasis:
    def test_bold_italics_and_code_come_from_the_fonts(self):
        line = mixed("Do ", "B:not", " call ", "M:drain", " on ", "I:any lock", ".")
        assert markdown(line + BODY) == ["Do **not** call `drain` on *any lock*."]
        assert isinstance(read_page(line + BODY, "plain").elements[0].content, str)

    def test_emphasis_runs_on_over_a_lines_end(self):
        text = mixed("Mind the ", "B:naviga-") + mixed("B:tion rules", " now.", y=488)
        assert markdown(text + BODY) == ["Mind the **navigation rules** now."]

    def test_variables_and_parts_of_words_have_none(self):
        line = mixed("Let ", "I:x", " and ", "I:dy", " be in ", "B:R", " or ", "B:Ca", "nal.")
        assert markdown(line + BODY) == ["Let x and dy be in R or Canal."]

    def test_italics_run_on_through_a_formula(self):
        line = mixed("So: ", "I:suppose that", " n = 2 ", "I:holds", ".")
        assert markdown(line + BODY) == ["So: *suppose that n = 2 holds*."]

    def test_punctuation_that_touches_other_text_is_left_outside(self):
        assert markdown(mixed("Vol. ", "B:67:", "331.") + BODY) == ["Vol. **67**:331."]

    def test_the_style_of_the_whole_body_is_no_emphasis(self):
        [element] = read_page(mixed("B:" + PROSE, "I: Always.")).elements
        assert element.content == (Span(PROSE + " "), Span("Always.", Style.ITALIC))

    def test_a_typewritten_page_has_no_code(self):
        assert markdown(show("Dear Sir,", font="M") + show(PROSE, y=400, font="M")) == ["Dear Sir,"]

    @pytest.mark.parametrize(("last", "count"), [(["See <Annex>"], 0), (["a[i] = f(x);"] * 2, 1)])
    def test_in_a_typewritten_document_only_a_page_dense_with_symbols_is_code(self, last, count):
        pages = [[PROSE] * 30, ["Yours faithfully"] * 8 + last]
        data = pdf(*(typed(*lines, font="Courier", size=9) for lines in pages))
        assert len(read("a.pdf", data).of(Category.CODE_SNIPPET)) == count


class TestCode:
    LINES = ("def fill():", "    open_paddle()  ", "", "    wait(level)")
    LISTING = "```\ndef fill():\n    open_paddle()\n\n    wait(level)\n```"

    def listing(self, font):
        shown = (show(line, y=500 - 12 * n, font=font) for n, line in enumerate(self.LINES) if line)
        return "".join(shown) + BODY

    def test_a_listing_keeps_its_indents_and_blank_lines(self):
        assert markdown(self.listing("M")) == [self.LISTING]

    def test_a_comment_in_words_stays_in_its_listing(self):
        comment = "# Then we wait for as long as the water takes to come up to the mark."
        assert markdown(self.listing("M") + show(comment, y=440, font="M")) == [
            f"{self.LISTING.removesuffix('```')}\n{comment}\n```"
        ]

    @pytest.mark.parametrize(("drop", "count"), [(36, 1), (48, 2)])
    def test_more_than_two_blank_lines_part_two_listings(self, drop, count):
        text = show("fill()", font="M") + show("drain()", y=500 - drop, font="M")
        assert len(markdown(text + BODY)) == count

    def test_a_font_is_fixed_pitch_by_its_widths_whatever_its_name(self):
        font = f"/BaseFont/Gothic/FirstChar 32/LastChar 126/Widths[{'600 ' * 95}]"
        assert markdown(self.listing("G"), fonts=f"/G <</Type/Font/Subtype/Type1{font}>>") == [
            self.LISTING
        ]

    def test_an_address_in_a_fixed_pitch_is_no_listing(self):
        assert markdown(show("ada@a.test", font="M") + BODY) == ["ada@a.test"]


class TestBlocks:
    def test_words_letter_o_is_a_nested_bullet(self):
        inner = show("o", 90, 488, font="M") + show("Top gate", 108, 488)
        assert markdown(show("1. Open the gates") + inner + BODY) == [
            "1. Open the gates",
            "   - Top gate",
        ]

    def test_an_item_of_the_outer_list_ends_a_nested_one(self):
        items = show("1. Gates") + show("- Top gate", 90, 488) + show("2. Paddles", y=476)
        assert markdown(items + BODY) == ["1. Gates", "   - Top gate", "2. Paddles"]

    def test_an_entry_ends_where_its_hanging_indent_does(self):
        first, rest = "Finch A 1998 A survey of the locks", "of the Weaver and its weirs 12-19"
        text = show(first) + show(rest, 84, 488) + show(first, y=476)
        assert markdown(text + BODY) == [f"{first} {rest}", first]

    def test_a_captions_label_is_joined_to_its_text(self):
        reading = read_page(mixed("B:Table 1") + show("Depths of the locks.", y=488) + BODY)
        assert reading.of(Category.FIGURE_CAPTION) == ["Table 1 Depths of the locks."]

    @pytest.mark.parametrize(("end", "x", "depth"), [(":", 100, 1), (".", 100, 0), (":", 72, 0)])
    def test_inset_prose_that_is_introduced_is_a_quote(self, end, x, depth):
        lead = show(PROSE, y=512) + show("He wrote" + end)
        quote = show("The water stood higher that spring than it", x, 470)
        quote += show("had done in all my years at the lock.", x, 458)
        assert [e.quote_depth for e in read_page(lead + quote).elements] == [0, depth]

    def test_tags_give_quotes_captions_and_alt_text(self):
        contents = ["q 100 0 0 100 72 600 cm /X Do Q", show("The lock", y=580), show("Slow down.")]
        kinds = ["Figure/Alt(A lock in winter)", "Caption", "BlockQuote"]
        image = "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
        figure, caption, quote, _ = read_page(
            "".join(f"/P <</MCID {n}>> BDC {each} EMC " for n, each in enumerate(contents)) + BODY,
            objects=[
                "<</Type/StructTreeRoot/K[6 0 R 7 0 R 8 0 R]"
                "/ParentTree <</Nums[0 [6 0 R 7 0 R 8 0 R]]>>>>",
                *(f"<</S/{kind}/P 5 0 R/Pg 3 0 R/K {n}>>" for n, kind in enumerate(kinds)),
                stream("a", image),
            ],
            resources="/XObject <</X 9 0 R>>",
            page="/StructParents 0",
            catalog="/StructTreeRoot 5 0 R/MarkInfo <</Marked true>>",
        ).elements
        assert figure.picture.alt_text == "A lock in winter"
        assert (caption.category, quote.quote_depth) == (Category.FIGURE_CAPTION, 1)
