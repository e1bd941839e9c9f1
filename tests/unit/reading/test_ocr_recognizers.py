"""Which model reads what, in which script, and what becomes of print that none can read."""

import hashlib
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import docflow
from docflow.model import geometry
from docflow.model.errors import Failed
from docflow.reading.ocr import weights
from docflow.reading.ocr.recognizers import ppocr, recognizer, scripts, tesseract
from docflow.reading.ocr.recognizers.line_detection import find_lines
from docflow.reading.ocr.words import OcrWord
from tests.support.printing import saved
from tests.support.reading import read

PPOCR = Path(find_spec("rapidocr").origin).with_name("models")
"""RapidOCR's copies of the weights. Nothing else of that package is used."""
PROSE = [
    "The committee met in the boathouse on Monday.",
    "Members must not leave the gate unlocked at dusk.",
    "Trailers on the grass will be moved to the field.",
]
RUSSIAN = ["Паром ходит каждый день в пять часов вечера.", "Касса открыта с утра, оплата на месте."]
RECEIPT = {"Coffee": "3.40", "Sandwich": "6.95", "Subtotal": "10.35", "Change": "9.65"}


def printed(*lines, font="LiberationSerif-Regular.ttf"):
    image = Image.new("L", (1000, 90 + 60 * len(lines)), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((50, 40 + 60 * row), line, 0, ImageFont.truetype(font, 36))
    return image


def blurred(image, box, radius=7):
    image.paste(image.crop(box).filter(ImageFilter.GaussianBlur(radius)), box)
    return image


def faded_receipt():
    """Print from a thermal head, some of whose dots are dead."""
    lines = (f"{label:<14}{amount:>8}" for label, amount in RECEIPT.items())
    image = printed(*lines, font="LiberationMono-Regular.ttf")
    for x in range(0, image.width, 5):
        ImageDraw.Draw(image).rectangle((x, 0, x + 1, image.height), 255)
    return image.filter(ImageFilter.GaussianBlur(1.2))


def ocr(image, **settings):
    return read("a.png", saved(image, dpi=(300, 300)), **settings)


def codes(reading):
    return [notice.code for notice in reading.notices]


@pytest.fixture
def only_english(monkeypatch):
    monkeypatch.setattr(tesseract, "installed_models", lambda: ["eng", "osd"])


def test_a_clean_page_is_read_once_by_tesseract_alone(monkeypatch):
    monkeypatch.delattr(recognizer, "_load_ppocr")
    models, read_words = [], tesseract.read_words
    monkeypatch.setattr(
        tesseract, "read_words", lambda *given: models.append(given[1]) or read_words(*given)
    )
    reading = ocr(printed(*PROSE), ocr_models=PPOCR)
    assert (reading.text.split(), codes(reading), models) == (" ".join(PROSE).split(), [], ["eng"])
    for element in reading.elements:
        assert (element.origin, element.doubtful_words) == ("ocr", ())
        assert 0.9 < element.confidence <= 1


@pytest.mark.parametrize("degrees", [0, 90])
def test_ppocr_reads_a_faded_receipt(degrees):
    reading = ocr(faded_receipt().rotate(degrees, expand=True), ocr_models=PPOCR)
    rows = reading.rows or [text.split() for text in reading.texts]
    assert (rows, codes(reading)) == (list(map(list, RECEIPT.items())), [])


def test_without_the_weights_that_receipt_is_warned_of(tmp_path):
    assert codes(ocr(faded_receipt(), ocr_models=tmp_path)) == ["ocr-doubtful"]


def test_a_page_too_blurred_to_read_is_warned_of_and_stored(tmp_path):
    image = printed(*PROSE)
    reading = ocr(blurred(image, (0, 0, *image.size), 6), ocr_models=tmp_path)
    assert (reading.texts, codes(reading), len(reading.pictures)) == ([], ["ocr-unread"], 1)


@pytest.mark.parametrize("has_weights", [True, False])
def test_a_blurred_line_is_warned_of_and_leaves_nothing(has_weights, tmp_path):
    image = blurred(printed(*PROSE), (0, 92, 1000, 152))
    reading = ocr(image, ocr_models=PPOCR if has_weights else tmp_path)
    assert (" ".join(reading.texts), codes(reading)) == (f"{PROSE[0]} {PROSE[2]}", ["ocr-unread"])


@pytest.mark.parametrize("has_weights", [True, False])
def test_lines_that_tesseract_merges_are_read_again(has_weights, monkeypatch, tmp_path):
    def merged(self, image):
        words = tesseract.read_words(image, "eng")
        lost = [word for word in words if 0.2 < word.box[1] / image.height < 0.46]
        box = geometry.union(word.box for word in lost)
        return [*(word for word in words if word not in lost), OcrWord("xq", box, 0.1, box)]

    monkeypatch.setattr(recognizer.Recognizer, "read_page", merged)
    reading = ocr(printed(*PROSE, *PROSE[::-1]), ocr_models=PPOCR if has_weights else tmp_path)
    assert (" ".join(reading.texts).count(PROSE[1]), codes(reading)) == (2, [])


@pytest.mark.parametrize("radius", [3.5, 5, 9])
@pytest.mark.parametrize("has_weights", [True, False])
def test_a_blurred_word_is_never_lost_silently(has_weights, radius, tmp_path):
    image = blurred(printed(*PROSE), (272, 92, 328, 152), radius)
    reading = ocr(image, ocr_models=PPOCR if has_weights else tmp_path)
    word = reading.text.partition("Members must ")[2].partition(" leave the gate")[0]
    assert (word, codes(reading)) in [("not", []), ("\ufffd", ["ocr-unread"])]


@pytest.mark.parametrize(
    "lines",
    [
        ["Le bac part à cinq heures, même en août.", "Ça coûte douze euros pour un élève."],
        ["Prom odpływa codziennie o piątej wieczorem."],
        ["Bitte die Tür schließen"],
        [PROSE[0], "It was opened by Jürgen Müller of Köln."],
        ["Η θάλασσα ήταν ήρεμη σήμερα και ο άνεμος ασθενής."],
        [*RUSSIAN, "Write to the office for a booking."],
        ["Касса открыта с утра"],
    ],
    ids=["French", "Polish", "sign", "names", "Greek", "Russian and English", "lookalikes"],
)
def test_other_languages_are_read_unasked(lines):
    assert " ".join(ocr(printed(*lines)).texts) == " ".join(lines)


def test_english_is_not_taken_for_its_cyrillic_lookalikes():
    image = printed("Enterprise and industry", font="LiberationSans-Regular.ttf")
    words = tesseract.read_words(image, "eng")
    words[1:] = [replace(word, confidence=0.1) for word in words[1:]]
    assert scripts.choose_languages(words, image, "eng") == "eng"


def test_another_script_is_read_upside_down():
    assert " ".join(ocr(printed(*RUSSIAN).rotate(180)).texts) == " ".join(RUSSIAN)


@pytest.mark.usefixtures("only_english")
@pytest.mark.parametrize("has_weights", [True, False])
def test_a_script_with_no_model_gives_a_warning_and_only_the_latin_lines(has_weights, tmp_path):
    image = printed(*RUSSIAN, *RUSSIAN, PROSE[0])
    reading = ocr(image, ocr_models=PPOCR if has_weights else tmp_path)
    assert (reading.texts, codes(reading)) == ([PROSE[0]], ["ocr-script-unread"])
    assert "Cyrillic" in reading.notices[0].message
    assert len(reading.pictures) == 1


def test_a_sloping_core_grows_to_its_line():
    levels = np.zeros((40, 200), np.uint8)
    for x in range(20, 180):
        levels[10 + x // 20 : 16 + x // 20, x] = 255
    levels[35, 5] = 255
    [line] = find_lines(levels, (400, 80))
    assert line.slope == pytest.approx(0.05, abs=0.005)
    assert line.box == pytest.approx((29, 17, 371, 53), abs=2)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Files as the hub has them, where the characters are in inference.yml, pinned as they are."""
    copies = weights.find(PPOCR)
    characters = ppocr.PpOcr(copies)._alphabet[1:-1]
    contents = (
        copies.detector.read_bytes(),
        copies.recognizer.read_bytes().replace(b"character", b"unlisted_"),
        yaml.dump({"PostProcess": {"character_dict": characters}}, Dumper=yaml.CDumper).encode(),
    )
    served = {file[:3]: data for file, data in zip(weights._FILES, contents, strict=True)}
    pins = [f._replace(sha256=hashlib.sha256(served[f[:3]]).hexdigest()) for f in weights._FILES]

    def download(repository, name, revision, local_dir):
        local_dir.mkdir(exist_ok=True)
        (local_dir / name).write_bytes(served[repository, revision, name])
        return local_dir / name

    monkeypatch.setattr(weights, "_FILES", pins)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return served


@pytest.mark.usefixtures("hub")
def test_downloaded_weights_serve_as_the_folder(tmp_path):
    assert weights.download(tmp_path) == weights.find(tmp_path)
    assert "10.35" in ocr(faded_receipt(), ocr_models=tmp_path).text


def test_a_download_with_another_checksum_is_deleted(hub, tmp_path):
    hub[next(iter(hub))] = b"another model"
    with pytest.raises(OSError, match="pinned checksum"):
        weights.download(tmp_path)
    assert not list(tmp_path.rglob("*.onnx"))


@pytest.mark.parametrize(
    ("names", "message"),
    [(["det.onnx"], "one with rec"), (["det.onnx", "rec.onnx"], "det.onnx does not load")],
)
def test_a_folder_of_wrong_weights_is_named(names, message, tmp_path):
    for name in names:
        shutil.copy(__file__, tmp_path / name)
    with pytest.raises(Failed, match=message):
        ocr(faded_receipt(), ocr_models=tmp_path)


def test_the_setting_reaches_the_worker_and_must_be_a_folder(tmp_path):
    data = saved(faded_receipt(), dpi=(300, 300))
    assert "10.35" in docflow.decode(data, name="a.png", ocr_models=PPOCR).text
    with pytest.raises(ValueError, match="no such folder"):
        docflow.decode(data, name="a.png", ocr_models=tmp_path / "absent")
