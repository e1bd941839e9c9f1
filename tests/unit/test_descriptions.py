"""`describe-images` on this machine, with a scripted model and no worker process."""

import socket
import sys
import threading
from io import BytesIO

import pytest
from markdown_it import MarkdownIt
from PIL import Image

import docflow
from docflow.decoding.folder import FileDecoder
from docflow.decoding.pictures import prepare
from docflow.decoding.tasks import PreparedPictures, PreparePictures
from docflow.inference import vision
from docflow.inference.vision import VisionModel
from docflow.model.elements import Category, Element, Picture
from docflow.model.errors import Failed
from docflow.model.llm import ContentRefused, LlmError, LlmResponse
from docflow.model.options import Limits, Options, Settings
from docflow.model.outcome import Outcome
from docflow.reading.pictures import picture_element
from tests.support import metafiles
from tests.support.decoded_folders import InProcess
from tests.support.illustrated import drawn, page, png, said
from tests.support.models import ScriptedVision
from tests.support.printing import pdf, picture, saved, together, typed
from tests.support.serving import ROOT

TABLE = "<table><tr><th>Lock<th>Depth" + "<tr><td>Mill Lock<td>3" * 12 + "</table>"
BUSY = LlmError("model-busy", "Busy.")


@pytest.fixture
def model(monkeypatch):
    scripted = ScriptedVision()
    monkeypatch.setattr(vision, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr("docflow.inference.openai.ChatCompletions", lambda url, **_: scripted)
    return scripted


@pytest.fixture
def decode(tmp_path, model):
    def run(data, name="a.html", limits=None, settings=None, worker=InProcess, **options):
        (file := tmp_path / name).write_bytes(data)
        chosen = Options(**{"describe_images": True} | options)
        decoder = FileDecoder(tmp_path / "out", chosen, limits or Limits(), settings or Settings())
        return decoder.decode(file, worker(tmp_path))

    return run


def codes(document):
    return [warning.code for warning in document.warnings]


def test_a_description_stands_where_its_picture_is_and_a_repeated_one_is_asked_once(decode, model):
    document = decode(page("<p>One.</p>", png(100), "<p>Two.</p>", png(200), png(100)))

    assert document.text.split("\n\n") == ["One.", said(100), "Two.", said(200), said(100)]
    assert [e.text for e in document.elements if e.origin == "model"] == [
        said(width) for width in (100, 200, 100)
    ]
    assert (len(model.requests), document.warnings) == (2, ())


def test_without_the_option_no_model_is_asked(decode, model):
    document = decode(page("<p>One.</p>", png(100)), describe_images=False)

    assert (document.text, model.requests) == ("One.", [])


def test_an_answer_stays_text_within_its_label(decode, model):
    answer = "] # *Big*\n\n- <b>a</b> ![x](y) [z](https://a.example) www.b.example c@d.example"
    model.script = [answer]

    markdown = decode(page(png(100)), text_format="markdown").text
    plain = decode(page(png(100))).text

    _, description = (t.children for t in MarkdownIt().parse(markdown) if t.type == "inline")
    assert "".join(token.content for token in description) == plain
    assert {token.type for token in description} == {"text", "code_inline"}
    assert not any("example" in token.content for token in description if token.type == "text")
    assert (plain.count("["), plain.index("]"), "\n" in plain) == (1, len(plain) - 1, False)


def test_an_answer_loses_its_control_characters(decode, model):
    model.script = ["A \x00\x1b[31mred \u202ecat."]

    assert decode(page(png(100))).text == "[Image described by a model: A red cat.]"


@pytest.mark.parametrize("strategy", ["element-type", "count", "size"])
def test_a_picture_is_in_the_section_of_its_description(decode, strategy):
    limits = {"section_element_count": 1, "section_max_size": 50}

    document = decode(page(TABLE, png(100)), section_strategy=strategy, **limits)

    _, second, image = document.children
    assert (image.parent_id, document.read(second).decode()) == (second.id, said(100))


def test_a_description_is_whole_in_one_chunk_and_is_no_tables_caption(decode):
    data = page(f"<p>{'Water is deep. ' * 6}</p>", png(100), TABLE)

    document = decode(data, flow="chunk", chunk_size=130, chunk_overlap=0)

    chunks = [document.read(chunk).decode() for chunk in document.chunks]
    assert [said(100) in chunk for chunk in chunks if "[Image" in chunk] == [True]


def test_pictures_past_the_limit_get_one_warning(decode, model):
    data = page(png(100), png(200), png(300), png(400), png(100))

    document = decode(data, limits=Limits(max_described_images=2))

    assert document.text.split("\n\n") == [said(100), said(200), said(100)]
    assert (codes(document), len(model.requests)) == (["too-many-images"], 2)
    assert "2 of 4" in document.warnings[0].message


def test_icons_rules_and_blank_pictures_are_passed_over_in_silence(decode, model):
    data = page("<p>One.</p>", png(48, 48), png(900, 4), png(2000, 60), png(300, 300, "white"))
    small = pdf(together(typed("One."), drawn(400, size=(30, 30))))

    documents = decode(data), decode(small, "a.pdf")

    assert [(each.text, each.warnings) for each in documents] == [("One.", ())] * 2
    assert model.requests == []


def test_only_the_selected_pages_pictures_are_described(decode, model):
    data = pdf(*(together(typed("Words on a page."), drawn(width)) for width in (100, 200)))

    assert decode(data, "a.pdf", pages="2").text == f"Words on a page.\n\n{said(200)}"
    assert len(model.requests) == 1


def test_an_uploaded_picture_is_described_before_the_text_that_ocr_reads(decode):
    document = decode(saved(picture("Sales rose in the spring")), "chart.png")

    assert document.text == f"{said(900, 300)}\n\nSales rose in the spring"


def prepared(folder, *elements, limits=None, **options):
    answer = prepare(elements, Options(**options), limits or Limits(), folder)
    files = [Image.open(BytesIO((folder / name).read_bytes())) for name in answer.ready]
    return files, list(answer.faults.values())


def test_any_picture_becomes_a_small_upright_jpeg_without_metadata(tmp_path):
    (exif := Image.Exif()).update({0x0112: 6, 0x010F: "A camera's maker"})
    originals = [
        saved(Image.new("RGB", (4000, 2000), "teal"), "JPEG", exif=exif, comment="A note"),
        saved(Image.new("CMYK", (200, 100), (0, 90, 90, 0)), "TIFF"),
        saved(Image.new("RGBA", (100, 200), (0, 0, 0, 128))),
        saved(Image.new("P", (300, 100), 0), "GIF"),
    ]

    files, _ = prepared(tmp_path, *map(picture_element, originals))

    assert [file.size for file in files] == [(784, 1568), (200, 100), (100, 200), (300, 100)]
    assert {(f.format, f.mode, len(f.getexif()), f.info.get("comment")) for f in files} == {
        ("JPEG", "RGB", 0, None)
    }


def test_a_metafile_is_drawn_for_the_model(tmp_path):
    metafile = picture_element(metafiles.emf(metafiles.font(), metafiles.text(10, 10, "Sales")))

    (file,), faults = prepared(tmp_path, metafile)

    assert (file.convert("L").getextrema()[0] < 128, faults) == (True, [])


def test_a_picture_that_cannot_be_converted_says_why(tmp_path):
    drawing = Element(Category.IMAGE, Picture(b"<svg/>", "image/svg+xml"))

    found = prepared(tmp_path, drawing, picture_element(png(100)), limits=Limits(max_pixels=99))

    assert found == (
        [],
        [
            "It is of type image/svg+xml, and cannot be drawn.",
            "It is of type image/png, and has too many pixels.",
        ],
    )


def test_a_picture_in_a_dropped_margin_is_not_prepared(tmp_path):
    logo = Element(Category.IMAGE, Picture(png(100), "image/png"), is_margin=True)

    assert [len(prepared(tmp_path, logo, margins=m)[0]) for m in ("keep", "drop")] == [1, 0]


def test_a_crash_in_converting_the_pictures_loses_only_their_descriptions(decode):
    class Crashing(InProcess):
        def run(self, task, limits):
            if isinstance(task, PreparePictures):
                return Outcome.from_error(task.revision, Failed("crashed", "It stopped."))
            return super().run(task, limits)

    document = decode(page("<p>One.</p>", png(100)), worker=Crashing)

    assert (document.text, codes(document)) == ("One.", ["image-undescribed"])


def test_the_worker_can_name_no_file_but_a_digest():
    with pytest.raises(ValueError, match="digest"):
        PreparedPictures.model_validate({"ready": ["../upload"], "faults": {}, "past_limit": 0})


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (" \n", "empty"),
        (LlmResponse("It is a, a, a", 1, 400, is_cut_off=True), "did not come to an end"),
        ("It is a, a, a " * 500, "did not come to an end"),
        (ContentRefused("Filtered."), "Filtered."),
    ],
    ids=["empty", "cut off", "endless", "filtered"],
)
def test_a_bad_answer_is_a_warning_and_the_next_picture_is_still_asked(
    decode, model, fault, reason
):
    model.script = [fault] * 3

    document = decode(page(*map(png, (100, 200, 300, 400))))

    assert (document.text, codes(document)) == (said(400), ["image-undescribed"])
    assert reason in document.warnings[0].message


@pytest.mark.parametrize(
    ("fault", "calls"),
    [(LlmError("model-refused", "Wrong key."), 3), (BUSY, 9), (ValueError("A secret"), 3)],
)
def test_a_model_that_keeps_failing_is_left_alone(decode, model, fault, calls):
    model.script = [fault] * 99

    document = decode(page("<p>One.</p>", *map(png, range(100, 110))))

    assert (document.text, codes(document)) == ("One.", ["image-undescribed"])
    assert len(model.requests) == calls
    assert "secret" not in document.warnings[0].message


def test_a_busy_model_is_asked_again_but_one_time_out_is_the_last(decode, model, monkeypatch):
    model.script = [BUSY, BUSY]
    assert decode(page(png(100))).text == said(100)
    monkeypatch.setattr(vision, "_SLOW_FAULT_SECONDS", -1)
    model.script, model.requests = [BUSY] * 9, []

    document = decode(page("<p>One.</p>", png(200), png(300)))

    assert (codes(document), len(model.requests)) == (["image-undescribed"], 1)


def test_a_call_that_hangs_holds_up_neither_the_deadline_nor_an_interrupt(tmp_path):
    (file := tmp_path / "picture").touch()
    release, interrupt = threading.Event(), threading.Event()
    hanging = VisionModel("slow", lambda request: (interrupt.set(), release.wait()))

    with pytest.raises(KeyboardInterrupt):
        list(hanging.describe([file], 60, interrupt))
    (reply,) = hanging.describe([file], 0.01)
    release.set()

    assert reply.result.code == "timeout"


def test_decoding_again_asks_only_what_this_model_has_not_answered(decode, model):
    data = page(png(100), png(200))
    model.script = ["A lock.", "", "A weir.", "A boat.", "A mill."]

    first, second, third = (decode(data).text for _ in range(3))
    other = decode(data, settings=Settings(vision_model="other")).text

    assert first == "[Image described by a model: A lock.]"
    assert second == third == f"{first}\n\n[Image described by a model: A weir.]"
    assert ("A boat." in other, model.requests[-1].model) == (True, "other")


def test_with_no_server_the_warning_says_how_to_start_one(tmp_path):
    (file := tmp_path / "picture").write_bytes(b"JPEG")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = Settings(model_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")

        (reply,) = VisionModel.on_loopback(settings).describe([file], 60)

    assert ("make vision-model" in str(reply.result), reply.result.is_transient) == (True, False)


def test_the_model_must_be_on_loopback_and_its_client_installed(monkeypatch):
    with pytest.raises(ValueError, match="on loopback"):
        docflow.decode(b"A", describe_images=True, model_url="https://models.invalid/v1")
    monkeypatch.delitem(sys.modules, "docflow.inference.openai", raising=False)
    monkeypatch.setitem(sys.modules, "urllib3", None)
    with pytest.raises(ValueError, match="pip install urllib3"):
        docflow.decode(b"A", describe_images=True)


@pytest.mark.parametrize(
    "name", ["docx-nested-table-a.docx", "md-code-in-list-a.md", "xlsx-line-break-in-cell-a.xlsx"]
)
def test_a_document_without_pictures_reads_the_same(decode, name):
    data = (ROOT / "tests/cases" / name).read_bytes()

    with_, without = (
        decode(data, name, describe_images=each, text_format="markdown").text
        for each in (True, False)
    )

    assert with_ == without
