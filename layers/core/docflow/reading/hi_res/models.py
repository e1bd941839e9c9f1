"""Load the `hi_res` strategy's models, and give unstructured docflow's OCR agent."""

from functools import cache
from importlib.util import find_spec
from typing import Any

from docflow.reading.ocr.recognizers import tesseract
from docflow.reading.partitioning import loading

_OCR_AGENT = "docflow.reading.hi_res.ocr_agent"


@cache
def prepare(languages: str) -> dict[str, Any]:
    """Load the models, offline, and return the arguments for unstructured's partitioners."""
    if not find_spec("unstructured_inference"):
        raise loading.missing_extra("The hi_res strategy")
    tesseract.require(languages)
    loading.load_models()
    from unstructured.partition.utils.constants import OCR_AGENT_MODULES_WHITELIST

    # The variable of this name is read on import, which an earlier document may have caused.
    OCR_AGENT_MODULES_WHITELIST.append(_OCR_AGENT)
    return loading.HI_RES_ARGUMENTS | {
        "languages": languages.split(","),
        "ocr_agent": f"{_OCR_AGENT}.Agent",
        "table_ocr_agent": f"{_OCR_AGENT}.Agent",
    }
