"""The Lambda functions. To follow an upload, start at `decoder/pipeline.py`."""
