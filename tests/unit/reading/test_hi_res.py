"""hi_res for real, with the table model from HF_HOME and a stand-in for the layout model."""

from importlib.util import find_spec

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from docflow.model.elements import Category
from docflow.model.errors import Failed
from docflow.reading import hi_res
from tests.support.printing import pdf, saved, together, typed
from tests.support.reading import read

needs_extra = pytest.mark.skipif(not find_spec("unstructured_inference"), reason="needs hi-res")

ROWS = [
    ["Route", "Stops", "Minutes"],
    ["Harbour", "12", "35"],
    ["Hill", "18", "27"],
    ["Park", "14", "41"],
]
REGIONS = {"Title": (60, 80, 300, 110), "Table": (70, 198, 524, 322), "Image": (72, 400, 272, 600)}


def timetable(canvas):
    canvas.grid([72, 222, 372, 522], [600, 570, 540, 510, 480])
    for index, row in enumerate(ROWS):
        for column, text in enumerate(row):
            canvas.drawString(82 + 150 * column, 580 - 30 * index, text)
    canvas.drawImage(ImageReader(Image.radial_gradient("L")), 72, 200, 200, 200)


PAGE = together(timetable, typed("Tram routes", top=100, size=18))


@pytest.fixture(autouse=True)
def _models_not_yet_loaded(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    hi_res._prepared.cache_clear()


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

    base.register_new_model({"stand-in": {}}, Detector)
    monkeypatch.setenv("UNSTRUCTURED_HI_RES_MODEL_NAME", "stand-in")


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(hi_res, "find_spec", lambda name: None)
    with pytest.raises(Failed, match=r"full image.*pip install '\.\[hi-res\]'") as raised:
        read("a.pdf", pdf(PAGE), strategy="hi_res")
    assert raised.value.code == "missing-program"


@needs_extra
def test_a_model_that_is_absent_is_not_downloaded(monkeypatch):
    monkeypatch.setenv("UNSTRUCTURED_HI_RES_MODEL_NAME", "yolox_tiny")
    with pytest.raises(Failed, match="download_models"):
        read("a.pdf", pdf(PAGE), strategy="hi_res")


@needs_extra
@pytest.mark.usefixtures("detector")
@pytest.mark.parametrize("name", ["a.pdf", "a.png"])
def test_tables_have_structure_and_pictures_have_boxes(name):
    data = pdf(PAGE)
    if name == "a.png":
        data = saved(pypdfium2.PdfDocument(data)[0].render(3).to_pil(), dpi=(216, 216))
    reading = read(name, data, strategy="hi_res")
    assert reading.of(Category.TITLE) == ["Tram routes"]
    assert reading.rows == ROWS
    [image] = [element for element in reading.elements if element.picture]
    assert image.bbox == pytest.approx(REGIONS["Image"], abs=2)
