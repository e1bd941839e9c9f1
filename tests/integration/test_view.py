"""The page that `docflow view` writes, as Chromium shows it."""

import re
from io import BytesIO
from itertools import count
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfWriter

import docflow
from docflow.chunking.folder import read_chunk_list
from docflow.grouping.tree import write_tree
from docflow.model.elements import (
    Category,
    Cell,
    DoubtfulWord,
    Element,
    Page,
    Picture,
    ReadWarning,
    Table,
    table_elements,
)
from docflow.model.errors import encrypted
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.options import Options
from docflow.viewing.page import write_view
from tests.support import browser
from tests.support.printing import pdf, picture, saved, together, typed

REVISION = Revision(
    id="d",
    revision=1,
    file_name="made",
    title="Made",
    options=Options(),
    source=Origin(bucket=None, key="made", size=1),
)
ATTACK = "</noscript></script></title>\"'><img src=x onerror=window.ran=1><script>ran=1</script>"


@pytest.fixture(scope="module")
def tab():
    with browser.chromium() as chromium:
        yield chromium.new_page()


@pytest.fixture
def view(tab, tmp_path):
    names = (tmp_path / f"view-{number}.html" for number in count())

    def opened(manifest, chunks=(), source=None, at=None, **settings):
        write_view(manifest, tmp_path, chunks, source, out := next(names), **settings)
        tab.goto(out.as_uri() + (f"#{at.id}" if at else ""))
        return tab

    tab.set_viewport_size({"width": 1000, "height": 640})
    with browser.without_errors(tab):
        yield opened


@pytest.fixture
def decoded(tmp_path):
    def decode(data, **options):
        (source := tmp_path / "upload").write_bytes(data)
        return docflow.decode(source, tmp_path, **options), source

    return decode


@pytest.fixture
def made(tmp_path):
    def make(*items, **fields):
        revision = REVISION.replace(**fields)
        outcome = write_tree(items, isinstance(items[0], Page), revision.spec, tmp_path)
        return Manifest.from_outcome(revision, outcome)

    return make


def prose(text):
    return Element(Category.NARRATIVE_TEXT, text)


def image(data, kind):
    return Element(Category.IMAGE, Picture(data, kind))


def chunk(root, parent, first, last):
    """From the words `first` to the end of the words `last`."""
    text = (root / parent.key).read_text()
    start, end = text.index(first), text.index(last) + len(last)
    return parent.replace(
        id=f"urn:chunk:{parent.char_offset + start}",
        document_type="chunk",
        parent_id=parent.id,
        char_offset=parent.char_offset + start,
        char_length=end - start,
    )


def report(pages):
    return pdf(
        *(
            together(typed(f"Pears ripen in week {n}."), typed(f"Plums fall on day {n}.", top=400))
            for n in range(1, pages + 1)
        )
    )


def drawn_before(nodes):
    return nodes.evaluate_all("all => all.map(node => getComputedStyle(node, '::before').content)")


def assert_boxes_frame_the_ink(tab):
    """On each page, the boxes together have the same bounds as what is dark in the picture."""
    for sheet in tab.locator(".picture").all():
        sheet.scroll_into_view_if_needed()
        expect(sheet.locator("image")).to_have_attribute("href", re.compile("^data:"))
        sheet.locator("image").evaluate("image => image.decode()")
        origin, boxes = (
            sheet.bounding_box(),
            [r.bounding_box() for r in sheet.locator("rect").all()],
        )
        shot = Image.open(BytesIO(sheet.screenshot())).convert("HSV")
        # The boxes' lines are all brighter than this.
        ink = shot.getchannel("V").point(lambda shade: 255 * (shade < 120)).getbbox()
        framed = (
            min(box["x"] for box in boxes) - origin["x"],
            min(box["y"] for box in boxes) - origin["y"],
            max(box["x"] + box["width"] for box in boxes) - origin["x"],
            max(box["y"] + box["height"] for box in boxes) - origin["y"],
        )
        assert ink == pytest.approx(framed, abs=8)


def assert_in_full_sight(tab, selector):
    """Once scrolling ends, nothing covers the top or the bottom of anything that matches."""
    hidden = tab.locator(selector).evaluate_all(
        """async (nodes) => {
            for (let frame = 0; frame < 10; frame++) await new Promise(requestAnimationFrame);
            return nodes.map((node) => {
                const lines = [...node.getClientRects()], last = lines.at(-1);
                const points = [[lines[0].x + 9, lines[0].top + 2], [last.x + 9, last.bottom - 2]];
                return !points.every((at) => node.contains(document.elementFromPoint(...at)));
            });
        }"""
    )
    assert set(hidden) == {False}


def test_a_box_selects_its_text_and_text_its_box(view, decoded):
    document, source = decoded(report(1))
    tab = view(document, source=source)
    upper, lower = sorted(tab.locator("rect").all(), key=lambda box: box.bounding_box()["y"])

    lower.click()
    expect(tab.locator(".selected")).to_have_text("Plums fall on day 1.")
    expect(tab.locator("#about")).to_contain_text("characters 24–44")

    tab.get_by_text("Pears ripen").click()
    expect(upper).to_contain_class("lit")
    expect(lower).not_to_contain_class("lit")
    # The pointer is still over the text.
    expect(tab.locator(".selected:hover")).to_have_css("background-color", "rgb(255, 233, 163)")


def test_zoom_enlarges_the_page_about_the_selection(view, decoded):
    document, source = decoded(report(1))
    tab = view(document, source=source)
    tab.get_by_text("Plums fall").click()
    fitted = tab.locator(".lit").bounding_box()["width"]

    tab.get_by_label("Zoom in").click()
    tab.keyboard.type("+++-")
    assert tab.locator(".lit").bounding_box()["width"] == pytest.approx(3 * fitted, rel=0.05)
    assert_in_full_sight(tab, ".lit")
    tab.keyboard.press("0")
    assert tab.locator(".lit").bounding_box()["width"] == pytest.approx(fitted)


def test_a_chunk_opens_in_sight_with_its_box_wherever_it_is_on_its_page(
    view, decoded, tmp_path, monkeypatch
):
    """Small print makes a page's text far taller than its picture, and than the browser guesses."""
    monkeypatch.setattr("docflow.viewing.original._DOCUMENT_PIXELS", 0)
    filler = "and the plums fall while the pears ripen " * 4
    lines = [typed(f"Row {n} {filler}end {n}.", top=40 + 18 * n, size=5) for n in range(40)]
    document, source = decoded(pdf(*[together(*lines)] * 3))
    page = document.published[1]
    chunks = [chunk(tmp_path, page, f"Row {n} ", f"end {n}.") for n in (0, 25, 39)]
    tab = view(document, chunks, source)
    address = tab.url
    for width, wanted in (*((1280, each) for each in chunks), (400, chunks[1])):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{address}#{wanted.id}")
        tab.keyboard.press("Shift")  # A key that scrolls nothing must not stop it halfway.
        assert_in_full_sight(tab, ".selected, .lit")


def test_text_from_ocr_or_a_model_is_labelled_and_doubtful_words_are_marked(
    view, made, decoded, tmp_path
):
    document, source = decoded(report(3))
    ocr = {"origin": "ocr", "confidence": 0.8, "bbox": (70, 90, 270, 100)}
    words = DoubtfulWord("<b>", (170, 90, 190, 100)), DoubtfulWord("fa1l")
    manifest = made(
        Page(1),
        Element(Category.NARRATIVE_TEXT, "Plums <b> fa1l", doubtful_words=words, **ocr),
        Page(2),
        prose("Pears"),
        Element(Category.TABLE, Table([["Fig", "<b>"]]), doubtful_words=words[:1], **ocr),
        Page(3),
        Element(Category.NARRATIVE_TEXT, "A bar chart.", origin="model"),
        kind=document.kind,
        source=document.source,
    )
    tab = view(manifest, [chunk(tmp_path, manifest.published[0], "Plums", "fa")], source)
    expect(tab.locator("h2")).to_have_text(
        [
            "Page 1 Read by OCR · confidence 80% · 2 doubtful words",
            "Page 2 Partly read by OCR · confidence 80% · 1 doubtful word",
            "Page 3",
        ]
    )
    expect(tab.locator("main mark")).to_have_text(["<b>", "fa", "1l", "<b>"])
    expect(tab.locator(".element").first).to_have_text("Plums <b> fa1l")
    expect(tab.locator(".doubtful").first).to_have_attribute("d", "M169.0 89.0h22.0v12.0h-22.0z")
    labels = drawn_before(tab.locator(".element"))
    assert labels == ['"OCR 80%"', "none", '"OCR 80%"', '"Described by a model"']


def test_a_list_item_has_a_bullet_unless_its_text_has_a_marker(view, made):
    def item(text, level, marker=""):
        return Element(Category.LIST_ITEM, text, level, marker=marker)

    items = item("Pears", 1), item("1.5 tonnes", 2), item("Plums", 2, "b) "), item("Figs", 3)
    assert drawn_before(view(made(*items)).locator(".bullet")) == ['"•"', '"◦"', '"▪"']
    tab = view(made(*items, options=Options(text_format="markdown")))
    expect(tab.locator(".element").first).to_have_text("- Pears")
    expect(tab.locator(".bullet")).to_have_count(0)


def test_headings_are_an_outline_to_move_by(tab, view, made, monkeypatch):
    monkeypatch.setattr("docflow.viewing.page_views.MAX_OPEN_TAGS", 300)
    items = []
    for n in range(6):
        items += [Element(Category.TITLE, f"Part {n}", 2 + n % 2), *[prose("Pears. " * 40)] * 40]
    tab.set_viewport_size({"width": 1280, "height": 800})
    view(made(*items, options=Options(text_format="markdown")))
    expect(tab.locator('#contents [data-depth="1"]')).to_have_text(["Part 1", "Part 3", "Part 5"])
    tab.locator("#contents").get_by_text("Part 4").click()
    assert_in_full_sight(tab, ".selected")
    tab.keyboard.press("p")
    expect(tab.locator(".selected")).to_have_text("### Part 3")
    expect(tab.locator("[aria-current]")).to_have_text("Part 3")


def test_boxes_sit_on_the_words_of_turned_and_cropped_pages(view, decoded):
    words = typed("Pears ripen in the autumn, after the plums.", size=18)
    turned = together(
        lambda canvas: canvas.setPageRotation(90), typed("Plums fall.", top=400, size=24)
    )
    cropped = together(
        lambda canvas: canvas.setPageRotation(0),
        lambda canvas: canvas.setCropBox((40, 300, 560, 700)),
        words,
    )
    document, source = decoded(pdf(words, turned, cropped))
    tab = view(document, source=source)
    expect(tab.locator(".picture")).to_have_count(3)
    assert_boxes_frame_the_ink(tab)


def test_selected_pages_of_an_encrypted_file_have_their_own_pictures(view, decoded):
    writer = PdfWriter(BytesIO(pdf(*(typed("Pears ripen.", top=n * 100) for n in range(1, 5)))))
    writer.encrypt("quince")
    writer.write(encrypted_file := BytesIO())
    document, source = decoded(encrypted_file.getvalue(), pages="2,4", password="quince")

    expect(view(document, source=source).locator(".note").first).to_contain_text("--password")
    tab = view(document, source=source, password="quince")
    expect(tab.locator(".picture")).to_have_count(2)
    assert_boxes_frame_the_ink(tab)
    tab.get_by_label("Page", exact=True).fill("4")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(re.compile(document.children[-1].id))


def test_a_dropped_margin_is_shown_as_dropped(view, made):
    footer = Element(Category.FOOTER, "Acme Ltd", is_margin=True)

    tab = view(made(Page(1), prose("Pears"), footer, options=Options(margins="drop")))

    expect(tab.locator(".element.Footer")).to_have_text("Dropped margin: Acme Ltd")


def test_boxes_sit_on_the_words_of_every_frame_of_a_fax(view, decoded):
    first, second = picture("Pears ripen in the autumn."), picture("", "Plums fall in the summer.")
    frames = [frame.resize((900, 150)) for frame in (first, second)]
    data = saved(frames[0], "TIFF", save_all=True, append_images=frames[1:], dpi=(200, 100))
    document, source = decoded(data)
    tab = view(document, source=source)
    expect(tab.locator(".picture")).to_have_count(2)
    assert_boxes_frame_the_ink(tab)


def test_boxes_sit_on_the_words_of_a_photo_taken_sideways(view, decoded):
    (exif := Image.Exif())[0x0112] = 6
    sideways = picture("Pears ripen in the autumn.", mode="RGB").rotate(90, expand=True)
    document, source = decoded(saved(sideways, "JPEG", exif=exif))
    tab = view(document, source=source)
    expect(tab.locator(".picture")).to_have_attribute("viewBox", "0 0 900.0 300.0")
    assert_boxes_frame_the_ink(tab)


def test_a_long_document_opens_at_the_chunk_in_the_address(view, decoded, tmp_path, monkeypatch):
    monkeypatch.setattr("docflow.viewing.original._DOCUMENT_PIXELS", 0)
    document, source = decoded(report(52))
    wanted, pages = chunk(tmp_path, document.published[39], "fall", "day 40"), []
    tab = view(document, [wanted], source, at=wanted, on_page=lambda: pages.append(1))
    assert len(pages) == 52
    expect(tab.locator("span.selected")).to_have_text("fall on day 40")
    expect(tab.locator("span.selected")).to_be_in_viewport()
    expect(tab.locator(".lit")).to_be_in_viewport()
    expect(tab.locator(".picture:has(.lit) image[href]")).to_have_count(1)
    expect(tab.locator("image[href]").nth(12)).not_to_be_attached()


def test_a_section_within_a_page_lights_only_its_own_boxes(view, decoded):
    options = {"section_strategy": "count", "section_element_count": 1}
    document, source = decoded(report(2), section_within_pages=True, **options)
    tab = view(document, source=source, at=document.published[3])
    expect(tab.locator(".element")).to_have_count(4)
    expect(tab.locator(".selected .element")).to_have_text("Plums fall on day 2.")
    expect(tab.locator(".lit")).to_be_in_viewport()


def test_chunks_are_marked_where_they_start_overlap_and_end(view, made, tmp_path):
    manifest = made(prose("🍐 One two three."), prose("Four five six."))
    section = manifest.published[0]
    chunks = [chunk(tmp_path, section, "One", "three"), chunk(tmp_path, section, "two", "five")]
    tab = view(manifest, chunks)
    expect(tab.locator(".element")).to_have_text(["🍐 One two three.", "Four five six."])
    expect(tab.locator("main .overlap")).to_have_text("two three")
    expect(tab.locator("main .closes")).to_have_count(2)
    tab.get_by_label("Chunk 2").click()
    expect(tab.locator("span.selected")).to_have_text(["two three", ".", "Four five"])


def test_a_chunk_of_a_table_selects_its_rows(view, made, tmp_path):
    rows = [
        ["Fruit", "Tonnes"],
        ["a & b", Cell((Table([["x"]], 0),))],
        [Cell(("Plum",), colspan=2)],
    ]
    manifest = made(*table_elements([*rows, ["Fig", "3"]]))
    last = chunk(tmp_path, manifest.published[0], "<tr><td colspan", "3</td></tr>")
    tab = view(manifest, [last], at=last)
    expect(tab.locator("tr.selected")).to_have_text(["Plum", "Fig3"])
    expect(tab.get_by_text("Plum")).to_have_attribute("colspan", "2")
    expect(tab.locator("td td")).to_have_text("x")


def test_markdown_is_shown_as_stored_with_its_tables_and_pictures(view, made, tmp_path):
    rows = [["Fruit", "Note"], ["Plum", "<b> | c"], ["Fig", "3"]]
    items = image(saved(picture()), "image/png"), *table_elements(rows), prose("*Ripe*")
    manifest = made(*items, options=Options(text_format="markdown"))
    section = manifest.published[0]
    chunks = [chunk(tmp_path, section, "![", "png)"), chunk(tmp_path, section, "| Fig", "3 |")]
    tab = view(manifest, chunks, at=chunks[1])
    expect(tab.locator("tr")).to_have_text(["FruitNote", r"Plum\<b> \| c", "Fig3"])
    expect(tab.locator("tr.selected")).to_have_text("Fig3")
    expect(tab.locator(".element.NarrativeText")).to_have_text(r"\*Ripe\*")
    tab.get_by_label("Chunk 1").click()
    expect(tab.locator(".element:has(img) span.selected")).to_have_text("![](image-0001.png)")


def test_a_long_table_is_unfolded_only_where_it_is_wanted(view, made, tmp_path, monkeypatch):
    monkeypatch.setattr("docflow.viewing.page_views.MAX_OPEN_TAGS", 2500)
    manifest = made(*table_elements([f"row {n}"] for n in range(20_001)))
    late = chunk(tmp_path, manifest.published[0], "<tr><td>row 19500<", "row 19501</td></tr>")
    tab = view(manifest, [late], at=late)
    expect(tab.locator("tr.selected")).to_have_text(["row 19500", "row 19501"])
    expect(tab.locator("tr.selected").first).to_be_in_viewport()
    assert tab.locator("tr").count() < 12_000
    expect(tab.locator("#folded")).to_be_visible()
    tab.locator(".group").nth(9).scroll_into_view_if_needed()
    expect(tab.locator(".group").nth(9)).to_contain_text("row 9500")


@pytest.mark.parametrize("open_tags", [0, 1000], ids=["folded", "open"])
def test_nothing_in_a_document_runs(view, made, monkeypatch, open_tags):
    monkeypatch.setattr("docflow.viewing.page_views.MAX_OPEN_TAGS", open_tags)
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>'
    table = f'<table><tr><td onclick="ran=1" style="color:red" id="about">Pear{ATTACK}</td></tr>'
    manifest = made(
        Page(1, ATTACK),
        ReadWarning("odd", ATTACK),
        Element(Category.TITLE, ATTACK),
        Element(Category.TABLE, table),
        Element(Category.TABLE, ATTACK),
        image(svg, "image/svg+xml"),
        image(ATTACK.encode(), "image/png"),
        title=ATTACK,
        file_name=ATTACK,
        options=Options(section_strategy="heading", section_within_pages=True),
    )
    tab = view(manifest)
    expect(tab.locator(".element.Title")).to_have_text(ATTACK)
    expect(tab.locator(".element.Table").last).to_have_text(ATTACK)
    expect(tab.locator("script")).to_have_count(1)
    expect(tab.locator("[onerror], [onclick], [onload], [style]")).to_have_count(0)
    tab.locator("td").click()
    assert tab.evaluate("window.ran") is None

    tab.goto(tab.locator("img").get_attribute("src"))  # As "Open image in new tab" does.
    assert tab.evaluate("window.ran") is None


def test_the_policy_stops_a_script_that_got_into_the_page(tab, made, tmp_path):
    write_view(made(prose("Pears")), tmp_path, [], None, out := tmp_path / "view.html")
    out.write_text(out.read_text().replace("Pears", "<script>window.ran = 1</script>"))
    tab.goto(out.as_uri())
    assert tab.evaluate("[document.scripts.length, window.ran]") == [2, None]


def test_images_are_shown_or_named_even_on_a_page_with_no_text(view, made):
    tiff = saved(Image.new("CMYK", (40, 30)), "TIFF")
    svg = image(
        b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20"/>', "image/svg+xml"
    )
    manifest = made(Page(1), image(tiff, "image/tiff"), image(b"\1\0\0\0", "image/emf"), svg)
    tab = view(manifest, at=manifest.children[1])
    expect(tab.locator(".selected img")).to_have_js_property("naturalWidth", 40)
    expect(tab.get_by_alt_text("Image 3")).to_have_js_property("height", 20)
    expect(tab.get_by_text("(image/emf) can't be shown")).to_contain_text("image-0002.emf")
    expect(tab.get_by_text("This page has no text.")).to_be_visible()


def test_a_warning_is_at_the_top_and_on_its_page(view, made):
    tab = view(
        made(Page(1), prose("Pears"), Page(2), ReadWarning("odd", "It is odd."), prose("Plums"))
    )
    expect(tab.locator("#warnings li")).to_have_text("odd It is odd. Page 2")
    tab.locator("#warnings a").click()
    expect(tab.locator(".page.selected .warning")).to_have_text("odd It is odd.")
    expect(tab.locator("main .warning")).to_have_count(1)


def test_the_keyboard_reaches_pages_and_elements(view, made, monkeypatch):
    monkeypatch.setattr("docflow.viewing.page_views.MAX_OPEN_TAGS", 10)
    tab = view(made(*(item for n in range(1, 31) for item in (Page(n), prose(f"Text {n}")))))
    tab.keyboard.type("g20\n")
    expect(tab.locator(".selected h2")).to_have_text("Page 20")
    tab.keyboard.type("nnp")
    expect(tab.locator(".selected h2")).to_have_text("Page 21")
    for key, number in (("Tab", 21), ("Tab", 22), ("Shift+Tab", 21)):
        tab.keyboard.press(key)
        expect(tab.locator(".selected")).to_have_text(f"Text {number}")
    tab.keyboard.type("g3")
    tab.keyboard.press("Escape")
    expect(tab.locator(".selected, :focus")).to_have_count(0)
    expect(tab.get_by_label("Page", exact=True)).to_have_value("")
    expect(tab).to_have_url(re.compile("html$"))
    tab.keyboard.press("Tab")  # With no selection it starts at the top of the window.
    expect(tab.locator(".selected")).to_have_text("Text 21")


def test_the_contents_lead_to_a_section_in_a_narrow_window(view, made):
    wide = table_elements([["Unbreakable" * 5] * 9] * 40)
    items = (prose("Pear" * 900), *wide, Element(Category.TITLE, "Plums"))
    tab = view(made(*items, title="Long " * 40, options=Options(section_strategy="heading")))
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.get_by_text("Contents").click()
    tab.locator("#contents").get_by_text("Plums").click()
    expect(tab.locator(".selected .Title")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_text_is_shown_alone_when_the_original_is_gone_or_changed(view, decoded):
    document, source = decoded(report(1))
    source.write_bytes(report(2))
    for original, state in ((None, "is gone"), (source, "has changed")):
        tab = view(document, source=original)
        expect(tab.get_by_text(f"The original file {state}")).to_be_visible()
        expect(tab.get_by_text("Pears ripen")).to_be_visible()
        expect(tab.locator(".picture")).to_have_count(0)


def test_what_is_left_out_is_named(view, decoded, monkeypatch):
    monkeypatch.setattr("docflow.viewing.page_views.MAX_CHARACTERS", 70)
    monkeypatch.setattr("docflow.viewing.original.MAX_PICTURED_PAGES", 1)
    document, source = decoded(report(2))
    tab = view(document, source=source)
    expect(tab.locator(".element")).to_have_count(3)
    expect(tab.locator(".picture")).to_have_count(1)
    expect(tab.locator(".note:visible")).to_have_text(
        [
            "Pictures of the pages after 1 are left out.",
            "The text after the first 70 characters is left out.",
            "The rest of this page is left out.",
        ]
    )


def test_a_result_of_the_first_release_opens_at_a_chunk(tab, tmp_path):
    root = Path(__file__).parents[1] / "libraries/format-1/folder"
    manifest = Manifest.model_validate_json(next(root.rglob("manifest.json")).read_bytes())
    chunks = read_chunk_list(manifest, root)
    write_view(manifest, root, chunks, None, out := tmp_path / "view.html")
    with browser.without_errors(tab):
        tab.goto(f"{out.as_uri()}#{chunks[1].id}")
        expect(tab.locator("span.selected")).to_have_text((root / chunks[1].key).read_text())


def test_a_rejected_document_shows_its_error(view):
    tab = view(Manifest.from_error(REVISION, encrypted()), at=REVISION)
    expect(tab.locator(".error")).to_contain_text("Rejected encrypted The file is encrypted")
    expect(tab.locator("#about")).to_contain_text("d is not on this page")
