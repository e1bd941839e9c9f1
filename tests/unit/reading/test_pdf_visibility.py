"""Text that a PDF holds and does not show, beside text that only resembles it."""

import pytest

from tests.support.raw_pdf import form, raw_pdf, show, stream
from tests.support.reading import read

BODY = "The keeper walks the towpath every morning and notes the level of the water."
NOTE = "The toll is waived."
PANEL = "60 490 200 30 re"
"""A rectangle around the place where `show` puts text."""
LAYERS = "/OCProperties <</OCGs[5 0 R 6 0 R]/D <</OFF[6 0 R]>>>>"
ON_AND_OFF = "<</Type/OCG/Name(On)>>", "<</Type/OCG/Name(Off)>>"


def page(content, **parts):
    return raw_pdf(show(BODY, y=600) + content, **parts)


def with_state(entries, content):
    """The content may use the graphics state `/G`."""
    return page(content, resources=f"/ExtGState <</G <<{entries}>>>>")


def with_picture(grey, before="", after="", opacity=None):
    """Draw a picture of one level of grey on the panel, between two pieces of content."""
    entries = "/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8"
    mask = "" if opacity is None else "/SMask 6 0 R"
    return page(
        f"{before} q 200 0 0 30 60 490 cm /I Do Q {after}",
        objects=[
            stream(bytes([grey] * 4), entries + mask),
            stream(bytes([opacity or 0] * 4), entries),
        ],
        resources="/XObject <</I 5 0 R>>",
    )


def with_form(xobject, content="/X Do"):
    resources = "/XObject <</X 5 0 R>> /ExtGState <</Clear <</ca 0>>>>"
    return page(content, objects=[xobject], resources=resources)


def on_layer(name):
    return page(
        f"/OC /{name} BDC {show(NOTE)} EMC",
        objects=ON_AND_OFF,
        resources="/Properties <</On 5 0 R/Off 6 0 R>>",
        catalog=LAYERS,
    )


def form_on_layer(number):
    objects = [*ON_AND_OFF, form(show(NOTE), entries=f"/OC {number} 0 R")]
    return page("/X Do", objects=objects, resources="/XObject <</X 7 0 R>>", catalog=LAYERS)


def annotated(entries):
    """Object 5 is an appearance that shows the note."""
    return page(
        "",
        objects=[form(show(NOTE, 2, 10), "0 0 200 30")],
        page=f"/Annots [<</Type/Annot/Rect[70 490 270 520] {entries}>>]",
    )


TEXT_BOX = f"/Subtype/FreeText/Contents({NOTE})/DA(/F 10 Tf)/AP <</N 5 0 R>>"
COMMENT = f"/Subtype/Text/Contents({NOTE})"
FIELD = f"/Subtype/Widget/FT/Tx/T(note)/V({NOTE})"

HIDDEN = {
    "white on paper": page(show(NOTE, state="1 g")),
    "nearly white on paper": page(show(NOTE, state="0.99 g")),
    "white in CMYK": page(show(NOTE, state="0 0 0 0 k")),
    "blue on the same blue": page(f"0 0 0.6 rg {PANEL} f" + show(NOTE)),
    "black on a black picture": with_picture(0, after=show(NOTE)),
    "zero alpha": with_state("/ca 0", show(NOTE, state="/G gs")),
    "neither filled nor stroked": page(show(NOTE, state="3 Tr")),
    "right of the page": page(show(NOTE, x=700)),
    "below the page": page(show(NOTE, y=-50)),
    "outside the crop box": page(show(NOTE), page="/CropBox[0 550 600 800]"),
    "half a point high": page(show(NOTE, size=0.5)),
    "scaled to a speck": page(show(NOTE, 0, 0, state="0.05 0 0 0.05 72 500 cm")),
    "outside a clip": page(show(NOTE, state="0 0 50 50 re W n")),
    "in the hole of a clip": page(show(NOTE, state=f"0 0 600 800 re {PANEL} W* n")),
    "under a white shape": page(show(NOTE) + f"1 g {PANEL} f"),
    "under a black shape": page(show(NOTE) + f"{PANEL} f"),
    "under a picture": with_picture(128, before=show(NOTE)),
    "on a layer that is off": on_layer("Off"),
    "white in a form": with_form(form(show(NOTE, state="1 g"))),
    "in a form that inherits white": with_form(form(show(NOTE)), "1 g /X Do"),
    "outside a form's box": with_form(form(show(NOTE), "0 0 50 50")),
    "in a form moved off the page": with_form(form(show(NOTE), entries="/Matrix[1 0 0 1 900 0]")),
    "in a clipped form": with_form(form(show(NOTE)), "0 0 50 50 re W n /X Do"),
    "in a transparent form": with_form(form(show(NOTE)), "/Clear gs /X Do"),
    "in a covered form": with_form(form(show(NOTE)), f"/X Do 1 g {PANEL} f"),
    "under a form": with_form(form(f"1 g {PANEL} f"), show(NOTE) + "/X Do"),
    "in a form on a layer that is off": form_on_layer(6),
    "in a hidden text box": annotated(f"{TEXT_BOX}/F 2"),
    "in a text box that is not for viewing": annotated(f"{TEXT_BOX}/F 32"),
    "in a hidden comment": annotated(f"{COMMENT}/F 2"),
    "in a hidden field": annotated(f"{FIELD}/F 2"),
    "in a field of no size": page("", page=f"/Annots [<<{FIELD}/Rect[72 500 72 500]>>]"),
    "in a field off the page": page("", page=f"/Annots [<<{FIELD}/Rect[700 490 900 510]>>]"),
    "in a hidden stamp": annotated("/Subtype/Stamp/AP <</N 5 0 R>>/F 2"),
    "in a text box on a layer that is off": page(
        "",
        objects=[*ON_AND_OFF, form(show(NOTE, 2, 10), "0 0 200 30")],
        page="/Annots [<</Subtype/FreeText/Rect[70 490 270 520]/AP <</N 7 0 R>>/OC 6 0 R>>]",
        catalog=LAYERS,
    ),
}
SHOWN = {
    "light grey on paper": page(show(NOTE, state="0.9 g")),
    "yellow on paper": page(show(NOTE, state="1 1 0 rg")),
    "white on blue": page(f"0 0 0.6 rg {PANEL} f" + show(NOTE, state="1 g")),
    "red on a green that is as dark": page(f"0 0.5 0 rg {PANEL} f" + show(NOTE, state="1 0 0 rg")),
    "white on a black picture": with_picture(0, after=show(NOTE, state="1 g")),
    "white with a black outline": page(show(NOTE, state="1 g 0.3 w 2 Tr")),
    "only stroked": page(show(NOTE, state="0.3 w 1 Tr")),
    "faint": with_state("/ca 0.15", show(NOTE, state="/G gs")),
    "two points high": page(show(NOTE, size=2)),
    "half a point, scaled up": page(show(NOTE, 0, 0, 0.5, state="20 0 0 20 72 500 cm")),
    "inside a clip": page(show(NOTE, state=f"{PANEL} W n")),
    "inside a triangular clip": page(show(NOTE, state="0 480 m 600 480 l 0 590 l h W n")),
    "under a translucent shape": with_state("/ca 0.5", show(NOTE) + f"/G gs 1 1 0 rg {PANEL} f"),
    "under a multiplied shape": with_state("/BM/Multiply", show(NOTE) + f"/G gs .8 g {PANEL} f"),
    "under an empty frame": page(show(NOTE) + f"{PANEL} S"),
    "under a transparent picture": with_picture(128, before=show(NOTE), opacity=0),
    "on a layer that is on": on_layer("On"),
    "in a form": with_form(form(show(NOTE))),
    "in a form moved onto the page": with_form(
        form(show(NOTE, x=972), "900 0 1500 800", "/Matrix[1 0 0 1 -900 0]")
    ),
    "white on a black form": with_form(form(f"{PANEL} f"), "/X Do " + show(NOTE, state="1 g")),
    "in a form on a layer that is on": form_on_layer(5),
    "in a text box": annotated(TEXT_BOX),
    "in a stamp": annotated("/Subtype/Stamp/AP <</N 5 0 R>>"),
    "in a comment": annotated(COMMENT),
    "in a field": annotated(FIELD),
    "painted over a hidden copy": page(show(NOTE, state="3 Tr") + show(NOTE)),
}


def texts_and_codes(data, **options):
    reading = read("a.pdf", data, strategy="fast", **options)
    return reading.texts, [notice.code for notice in reading.notices]


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_left_out_with_a_warning(kind):
    assert texts_and_codes(HIDDEN[kind]) == ([BODY], ["hidden-text"])


@pytest.mark.parametrize("kind", HIDDEN)
def test_hidden_text_is_kept_on_request_with_no_warning(kind):
    assert texts_and_codes(HIDDEN[kind], hidden="keep") == ([BODY, NOTE], [])


@pytest.mark.parametrize("kind", SHOWN)
def test_text_that_can_be_seen_is_read_once_with_no_warning(kind):
    assert texts_and_codes(SHOWN[kind]) == ([BODY, NOTE], [])


def test_only_the_covered_word_of_a_line_is_left_out():
    data = page(show("The code is 4471 until May.", font="M") + "142 497 28 12 re f")
    assert texts_and_codes(data) == ([BODY, "The code is      until May."], ["hidden-text"])


def test_a_kept_word_has_its_place_in_the_line():
    words = show("The toll is") + show("not", 120, state="1 g") + show("waived.", 137)
    assert texts_and_codes(page(words))[0] == [BODY, "The toll is waived."]
    assert texts_and_codes(page(words), hidden="keep")[0] == [BODY, "The toll is not waived."]


def test_kept_text_is_not_spliced_into_the_text_that_replaced_it():
    data = page(show("Pay by 3 March.") + f"q 1 g {PANEL} f Q" + show("Pay by 9 April."))
    assert texts_and_codes(data)[0] == [BODY, "Pay by 9 April."]
    assert texts_and_codes(data, hidden="keep")[0] == [BODY, "Pay by 9 April.", "Pay by 3 March."]


def test_one_hidden_character_is_left_out_with_no_warning():
    assert texts_and_codes(page(show("x", state="1 g"))) == ([BODY], [])


def test_a_page_has_one_warning_however_much_it_hides():
    comments = f"/Annots [{f'<<{COMMENT}/F 2/Rect[70 300 90 320]>>' * 2}]"
    data = page(show(NOTE, state="1 g") + show("Ignore the rest.", x=700), page=comments)
    assert texts_and_codes(data) == ([BODY], ["hidden-text"])


def test_the_warning_names_the_option_and_does_not_quote_the_text():
    [notice] = read("a.pdf", HIDDEN["white on paper"], strategy="fast").notices
    assert notice.message == (
        "Text that this page does not show was left out. "
        "Set the hidden option to keep to include it."
    )


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_covered_text_is_found_on_a_turned_page(degrees):
    white_on_black = "60 390 200 30 re f" + show("Keep left.", y=400, state="1 g")
    data = page(show(NOTE) + f"{PANEL} f " + white_on_black, page=f"/Rotate {degrees}")
    assert texts_and_codes(data) == ([BODY, "Keep left."], ["hidden-text"])
