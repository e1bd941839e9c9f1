"""unstructured's OCR agent for hi_res, made to read a page as the other strategies do."""

from typing import Any

from PIL import Image
from unstructured.partition.utils.constants import Source
from unstructured.partition.utils.ocr_models.tesseract_ocr import OCRAgentTesseract
from unstructured_inference.inference.elements import TextRegion, TextRegions

from docflow.model import geometry
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.recognition import in_pose


class Agent(OCRAgentTesseract):
    def get_layout_from_image(self, image: Image.Image) -> Any:
        recognised = in_pose(image.convert("L"), Orientation(image.size), self.language)
        scale = image.width / recognised.pose.size[0]
        regions = [
            TextRegion.from_coords(
                *geometry.scaled(word.box, scale), word.text, Source.OCR_TESSERACT
            )
            for word in recognised.words
        ]
        return TextRegions.from_list(regions)
