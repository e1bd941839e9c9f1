"""Convert legacy, OpenDocument and RTF files to OOXML with LibreOffice.

`libreoffice.convert_to_ooxml` is the entry point. It first repairs a copy and cuts its links.
"""

UNKNOWN_FIELD = "DOCFLOW "
"""Put before the code of a field that the reader is to evaluate, so that LibreOffice keeps it."""
