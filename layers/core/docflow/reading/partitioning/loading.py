"""Load unstructured and its models so that reading sends no telemetry and downloads nothing.

These functions change the environment and `sys.modules`. Only the worker process and
`download_models` call them, so a program that imports docflow is left as it was.
"""

import os
import sys

from docflow.model.errors import Failed
from docflow.model.telemetry import disable_telemetry
from docflow.reading.partitioning import tagger

TAGGER_MODULE = "unstructured.nlp.tokenize"
WORD_LIST_MODULE = "unstructured.nlp.english_words"

HI_RES_ARGUMENTS = {
    "strategy": "hi_res",
    "infer_table_structure": True,
    "extract_image_block_types": ["Image"],
    "extract_image_block_to_payload": True,
}
"""The arguments that make a partitioner use the models, and return tables and pictures."""


def prepare_import() -> None:
    """Switch telemetry off and install the tagger stand-in.

    Call this before importing unstructured, which otherwise reports to its makers as it loads.
    """
    disable_telemetry()
    os.environ["UNSTRUCTURED_DISABLE_NOTICE"] = "1"
    os.environ["UNSTRUCTURED_LANGUAGE_CHECKS"] = "false"
    sys.modules[TAGGER_MODULE] = sys.modules[WORD_LIST_MODULE] = tagger


def forbid_downloads() -> None:
    """Put Hugging Face's client offline. It reads this switch when it is first imported."""
    os.environ["HF_HUB_OFFLINE"] = "1"


def download_models(layout: bool = True) -> None:
    """Download `hi_res`'s table model into HF_HOME, and its layout model unless told not to."""
    prepare_import()
    from unstructured.partition.pdf import default_hi_res_model
    from unstructured_inference.models import base, tables

    tables.load_agent()
    if layout:
        base.get_model(default_hi_res_model())


def load_models() -> None:
    """Load the stored models, which unstructured then keeps, or raise `missing-program`."""
    forbid_downloads()
    try:
        download_models()
    except (OSError, ImportError) as error:
        raise Failed(
            "missing-program",
            f"A model of the hi_res strategy could not be loaded ({type(error).__name__}). On "
            "Lambda, deploy the full image, built with its layout model. Elsewhere, run `python -c "
            "'from docflow.reading.hi_res import download_models; download_models()'` once.",
        ) from error


def missing_extra(what: str) -> Failed:
    """Return the error for something that needs the packages of the `hi-res` extra."""
    return Failed(
        "missing-program",
        f"{what} needs parts of unstructured that are not installed. On Lambda, deploy the full "
        "image. Elsewhere, run `pip install '.[hi-res]'`.",
    )
