"""The switches that keep docflow's libraries from reporting to their makers."""

import os

SWITCHES = {
    "DO_NOT_TRACK": "1",  # unstructured
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",  # onnxruntime
}


def disable_telemetry() -> None:
    """Call this before importing one of those libraries: each reads its switch when it loads."""
    os.environ.update(SWITCHES)
