"""unstructured's OCR agent for hi_res, made able to read inside ruled tables."""

from typing import Any

from PIL import Image
from unstructured.partition.utils.ocr_models.tesseract_ocr import OCRAgentTesseract

from docflow.reading.ocr import rules


class Agent(OCRAgentTesseract):
    def get_layout_from_image(self, image: Image.Image) -> Any:
        return super().get_layout_from_image(rules.erased(image))
