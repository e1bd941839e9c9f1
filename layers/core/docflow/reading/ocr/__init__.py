"""OCR: turn the image of a page into elements.

A reader describes each page as a `PendingPage` and hands them to `run_ocr`, which `scheduler`
defines. `picture` reads a screenshot within a document. `recognition` holds the steps for one
image: `imaging` cleans it, `recognizers` read its words, and `structure` lays them out.

Images are 8-bit greyscale, so a grey level runs from 0 (black) to 255 (white). A mask is 255 where
it is set. Numbers that end in `_PX` are pixels, and suit a page of about 300 dots an inch.
"""

from docflow.reading.ocr.imaging.precheck import is_blank
from docflow.reading.ocr.recognition import fitting_scale
from docflow.reading.ocr.scheduler import PAGE_SECONDS, OcrTask, PendingPage, run_ocr

__all__ = [
    "PAGE_SECONDS",
    "OcrTask",
    "PendingPage",
    "fitting_scale",
    "is_blank",
    "run_ocr",
]
