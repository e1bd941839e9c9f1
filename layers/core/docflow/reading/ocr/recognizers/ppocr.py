"""Read print with PP-OCR's two models, on ONNX Runtime.

It is slower than Tesseract, and far better on faint, blurred and photographed print. RapidOCR runs
the same models, but would bring OpenCV and a copy of the weights with it.
"""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from docflow.model.errors import Failed
from docflow.model.telemetry import disable_telemetry
from docflow.reading.ocr.recognizers.line_detection import LineRegion, find_lines
from docflow.reading.ocr.recognizers.line_words import INK_LEVEL, Character, to_words
from docflow.reading.ocr.weights import Weights
from docflow.reading.ocr.words import OcrWord, mean_confidence

_DETECTOR_STRIDE_PX = 32
"""The sides of the detector's input are multiples of this."""
_MAX_DETECTOR_PIXELS = 2_000_000
"""This bounds the detector's memory, and still resolves the small print of a whole page."""
_LINE_HEIGHT_PX = 48
"""The height of the recogniser's input."""
_MAX_LINE_WIDTH_PX = 4000
"""This bounds the recogniser's memory. A wider line is squeezed."""
_MIN_LINE_WIDTH_PX = 64
_MAX_UPRIGHT_ASPECT = 2.5
"""A taller line lies on its side."""
_STRETCHES = (1, 1.5)
"""A doubtful line is read again wider, which parts the strokes of condensed type."""
_MIN_SURE_PROBABILITY = 0.9


class PpOcr:
    """The loaded models. Several threads may use them at once, each on one core."""

    def __init__(self, weights: Weights) -> None:
        self._detector, self._recognizer = map(_load, weights)
        # The first class is CTC's blank, and the last is the space.
        self._alphabet = ["", *_read_alphabet(self._recognizer, weights.recognizer), " "]
        classes = self._recognizer.get_outputs()[0].shape[-1]
        if isinstance(classes, int) and classes != len(self._alphabet):
            message = f"The OCR model {weights.recognizer.name} does not fit its character list."
            raise Failed("missing-program", message)

    def find_lines(self, image: Image.Image, scale: float) -> list[LineRegion]:
        """Return the lines of a greyscale image, which is searched at up to this scale."""
        scale = min(scale, (_MAX_DETECTOR_PIXELS / (image.width * image.height)) ** 0.5)
        width, height = (
            max(1, round(side * scale / _DETECTOR_STRIDE_PX)) * _DETECTOR_STRIDE_PX
            for side in image.size
        )
        small = ImageOps.autocontrast(image.resize((width, height), Image.Resampling.BILINEAR))
        return find_lines(self._detect(small), image.size)

    def read_line(self, image: Image.Image, line: LineRegion) -> list[OcrWord]:
        """Return the words of one line."""
        crop = ImageOps.autocontrast(line.crop(image))
        if ImageStat.Stat(crop).median[0] < INK_LEVEL > _edge_level(crop):
            crop = ImageOps.invert(crop)
        best: list[OcrWord] = []
        if crop.height > _MAX_UPRIGHT_ASPECT * crop.width:
            return best
        for stretch in _STRETCHES:
            width = round(stretch * crop.width * _LINE_HEIGHT_PX / crop.height)
            scaled = crop.resize((min(width, _MAX_LINE_WIDTH_PX), _LINE_HEIGHT_PX))
            words = to_words(self._classify(scaled), crop, line)
            # Stretched, the gaps between letters can pass for spaces.
            if not best or (
                len(words) <= len(best) and mean_confidence(words) > mean_confidence(best)
            ):
                best = words
            if all(word.confidence > _MIN_SURE_PROBABILITY for word in best):
                break
        return best

    def _detect(self, image: Image.Image) -> NDArray[np.uint8]:
        """Return each pixel's probability of being in a line's core, from 0 to 255."""
        return np.asarray(255 * _run(self._detector, image)[0], np.uint8)

    def _classify(self, line: Image.Image) -> list[Character]:
        """Decode the recogniser's steps greedily: a run of steps of one class is one character."""
        padded = Image.new("L", (max(line.width, _MIN_LINE_WIDTH_PX), line.height), 128)
        padded.paste(line)
        steps = _run(self._recognizer, padded)
        classes, step_share = steps.argmax(axis=1), padded.width / len(steps) / line.width
        characters, end = [], 0
        for index, run in groupby(range(len(steps)), lambda step: classes[step]):
            if 0 < index < len(self._alphabet) - 1:
                own = list(run)
                position = (own[0] + own[-1] + 1) / 2 * step_share
                probability = float(steps[own, index].max())
                space = float(steps[end : own[0], -1].max(initial=0))
                characters.append(Character(self._alphabet[index], position, probability, space))
                end = own[-1] + 1
        return characters


def _edge_level(crop: Image.Image) -> float:
    """Return the median grey level along the top and bottom, where there is only paper."""
    return float(np.median(np.asarray(crop)[[0, -1]]))


def _load(path: Path) -> Any:
    disable_telemetry()
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # An arena would keep the largest page's memory.
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no narrower base class.
        raise Failed("missing-program", f"The OCR model {path.name} does not load.") from error


def _read_alphabet(recognizer: Any, path: Path) -> list[str]:
    """Return the characters that the model's metadata lists, or else its `inference.yml`."""
    if listed := recognizer.get_modelmeta().custom_metadata_map.get("character"):
        return list(listed.removesuffix("\n").split("\n"))
    import yaml

    try:
        settings = yaml.load(path.with_name("inference.yml").read_bytes(), yaml.CBaseLoader)
    except OSError as error:
        message = f"The OCR model {path.name} needs its inference.yml beside it."
        raise Failed("missing-program", message) from error
    return list(settings["PostProcess"]["character_dict"])


def _run(model: Any, image: Image.Image) -> NDArray[np.float32]:
    """Run a model on a greyscale image, as three channels from -1 to 1."""
    levels = np.asarray(image, np.float32) / 127.5 - 1
    batch = np.repeat(levels[None, None], 3, axis=1)
    result: NDArray[np.float32] = model.run(None, {model.get_inputs()[0].name: batch})[0][0]
    return result
