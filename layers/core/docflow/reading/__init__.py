"""Detect a file's format and read it into elements. `formats.py` lists the readers."""

from docflow.reading.partitioning import tagger

# Here, so that no reader can import unstructured before its tagger and telemetry are dealt with.
tagger.install()
