"""hi_res for real, with the table model from HF_HOME and a stand-in for the layout model."""

from functools import partial
from importlib.util import find_spec
from io import BytesIO

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from docflow.model import geometry
from docflow.model.elements import Category
from docflow.model.errors import Failed
from docflow.reading.hi_res import models
from tests.support.printing import HEIGHT, WIDTH, pdf, picture, saved, together, typed
from tests.support.reading import read

needs_extra = pytest.mark.skipif(not find_spec("unstructured_inference"), reason="needs hi-res")

ROWS = [
    ["Route", "Stops", "Minutes"],
    ["Harbour", "12", "35"],
    ["Hill", "18", "27"],
    ["Park", "14", "48"],
]
REGIONS = {
    "Title": (60, 80, 300, 110),
    "Text": (60, 125, 520, 175),
    "Table": (70, 198, 524, 322),
    "Image": (72, 400, 272, 600),
}


def timetable(canvas):
    canvas.grid([72, 222, 372, 522], [600, 570, 540, 510, 480])
    for index, row in enumerate(ROWS):
        for column, text in enumerate(row):
            canvas.drawString(82 + 150 * column, 580 - 30 * index, text)
    canvas.drawImage(ImageReader(Image.radial_gradient("L")), 72, 200, 200, 200)


NOTE = ["Trams run from six in the morning until midnight on every day of the week."] * 3
PAGE = together(timetable, typed("Tram routes", top=100, size=18), typed(*NOTE, top=140))


@pytest.fixture(autouse=True)
def _models_not_yet_loaded(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    models.prepare.cache_clear()


@pytest.fixture
def detector(monkeypatch):
    """A layout model that knows where things are on PAGE."""
    from unstructured_inference.inference.layoutelement import LayoutElement, LayoutElements
    from unstructured_inference.models import base, unstructuredmodel

    class Detector(unstructuredmodel.UnstructuredObjectDetectionModel):
        def initialize(self):
            self.model = REGIONS

        def predict(self, image):
            scale = image.width / 600
            return LayoutElements.from_list(
                [
                    LayoutElement.from_coords(*(v * scale for v in box), type=kind, prob=0.9)
                    for kind, box in self.model.items()
                ]
            )

    monkeypatch.setattr(base.models, "models", {})
    base.register_new_model({"stand-in": {}}, Detector)
    monkeypatch.setenv("UNSTRUCTURED_HI_RES_MODEL_NAME", "stand-in")


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    with pytest.raises(Failed, match=r"full image.*pip install '\.\[hi-res\]'") as raised:
        read("a.pdf", pdf(PAGE), strategy="hi_res")
    assert raised.value.code == "missing-program"


@needs_extra
def test_a_model_that_is_absent_is_not_downloaded(monkeypatch):
    monkeypatch.setenv("UNSTRUCTURED_HI_RES_MODEL_NAME", "yolox_tiny")
    with pytest.raises(Failed, match="download_models"):
        read("a.pdf", pdf(PAGE), strategy="hi_res")


def digital(turn):
    document = pypdfium2.PdfDocument(pdf(PAGE))
    document[0].set_rotation(turn)
    document.save(data := BytesIO())
    return "a.pdf", data.getvalue()


def photographed(turn, kind="PNG"):
    image = pypdfium2.PdfDocument(pdf(PAGE))[0].render(3, rotation=turn).to_pil()
    return f"a.{kind.lower()}", saved(image, kind, dpi=(216, 216))


@needs_extra
@pytest.mark.usefixtures("detector")
@pytest.mark.parametrize(
    ("make", "turn"), [(digital, 90), (photographed, 0), (partial(photographed, kind="PDF"), 270)]
)
def test_tables_have_structure_and_pictures_have_boxes_on_the_page_as_shown(make, turn):
    reading = read(*make(turn), strategy="hi_res")
    assert reading.of(Category.TITLE) == ["Tram routes"]
    assert reading.rows == ROWS
    [image] = [element for element in reading.elements if element.picture]
    assert image.bbox == pytest.approx(
        geometry.rotate(REGIONS["Image"], turn, (WIDTH, HEIGHT)), abs=2
    )


@needs_extra
@pytest.mark.usefixtures("detector")
def test_text_is_kept_when_the_layout_model_finds_nothing(monkeypatch):
    monkeypatch.setitem(globals(), "REGIONS", {})
    reading = read("a.png", saved(picture("The tram is late.")), strategy="hi_res")
    assert reading.texts == ["The tram is late."]
