"""Detect a file's format and read it into elements.

`dispatch.py` is the entry point, and `formats.py` lists the readers.
"""
