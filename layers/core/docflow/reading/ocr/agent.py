"""unstructured's OCR agent for hi_res, made to read a page as the other strategies do."""

from typing import Any

from PIL import Image
from unstructured.partition.utils.constants import Source
from unstructured.partition.utils.ocr_models.tesseract_ocr import OCRAgentTesseract
from unstructured_inference.inference.elements import TextRegion, TextRegions

from docflow.reading.ocr.recognition import upright_words


class Agent(OCRAgentTesseract):
    def get_layout_from_image(self, image: Image.Image) -> Any:
        words = upright_words(image.convert("L"), self.language)
        return TextRegions.from_list(
            [TextRegion.from_coords(*w.box, w.text, Source.OCR_TESSERACT) for w in words]
        )
