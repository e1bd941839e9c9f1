"""The hi_res strategy: read pages with unstructured's layout and table models.

The manual tells users to import `download_models` from here, so that name must stay.
"""

from docflow.reading.hi_res.reader import PAGE_SECONDS, read_image_page, read_pdf_page
from docflow.reading.partitioning.loading import download_models

__all__ = ["PAGE_SECONDS", "download_models", "read_image_page", "read_pdf_page"]
