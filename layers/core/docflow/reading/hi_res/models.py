"""The models are fetched once, by `download_models`. Reading never downloads anything."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

from docflow.model.errors import Failed
from docflow.reading.ocr import tesseract

_OCR_AGENT = "docflow.reading.hi_res.ocr_agent"


def download_models(layout: bool = True) -> None:
    """Fill HF_HOME with the table model and, unless told otherwise, the layout model."""
    from unstructured.partition.pdf import default_hi_res_model
    from unstructured_inference.models import base, tables

    tables.load_agent()
    if layout:
        base.get_model(default_hi_res_model())


@cache
def prepared(languages: str) -> dict[str, Any]:
    """Load the models, offline, and give the partitioners' arguments."""
    if not find_spec("unstructured_inference"):
        raise Failed(
            "missing-program",
            "The hi_res strategy needs unstructured's models, which are not installed. On Lambda, "
            "deploy the full image. Elsewhere, run `pip install '.[hi-res]'`.",
        )
    tesseract.require(languages)
    os.environ["HF_HUB_OFFLINE"] = "1"  # Hugging Face reads this when it is first imported.
    try:
        download_models()
    except (OSError, ImportError) as error:
        raise Failed(
            "missing-program",
            f"A model of the hi_res strategy could not be loaded ({type(error).__name__}). On "
            "Lambda, deploy the full image, built with its layout model. Elsewhere, run `python -c "
            "'from docflow.reading.hi_res import download_models; download_models()'` once.",
        ) from error
    from unstructured.partition.utils.constants import OCR_AGENT_MODULES_WHITELIST

    # The variable of this name is read on import, which an earlier document may have caused.
    OCR_AGENT_MODULES_WHITELIST.append(_OCR_AGENT)
    return {
        "strategy": "hi_res",
        "languages": languages.split(","),
        "ocr_agent": f"{_OCR_AGENT}.Agent",
        "table_ocr_agent": f"{_OCR_AGENT}.Agent",
        "infer_table_structure": True,
        "extract_image_block_types": ["Image"],
        "extract_image_block_to_payload": True,
    }
