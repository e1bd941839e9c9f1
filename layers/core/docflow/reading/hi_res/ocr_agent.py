"""The OCR engine that unstructured calls under hi_res, so that it reads as the other strategies do.

This subclasses an internal class of unstructured, so check it whenever that library is upgraded.
unstructured imports it by the name that `models` gives.
"""

from typing import Any

from PIL import Image
from unstructured.partition.utils.constants import Source
from unstructured.partition.utils.ocr_models.tesseract_ocr import OCRAgentTesseract
from unstructured_inference.inference.elements import TextRegion, TextRegions

from docflow.model import geometry
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.recognition import recognize_oriented
from docflow.reading.ocr.recognizers.recognizer import Recognizer


class Agent(OCRAgentTesseract):
    """unstructured's Tesseract agent, with docflow's preprocessing and second pass."""

    def get_layout_from_image(self, image: Image.Image) -> Any:
        """Return the words of an upright image as `TextRegions`, with their boxes in its pixels."""
        result = recognize_oriented(
            image.convert("L"), Orientation(image.size), Recognizer(self.language)
        )
        scale = image.width / result.orientation.size[0]
        regions = [
            TextRegion.from_coords(
                *geometry.scaled(word.box, scale), word.text, Source.OCR_TESSERACT
            )
            for word in result.words
        ]
        return TextRegions.from_list(regions)
