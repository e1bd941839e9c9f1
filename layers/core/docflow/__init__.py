"""docflow decodes documents into pages, sections and images.

What is exported here is the Python interface. The subpackages are internal.
"""

from docflow.decoding.folder import Document, decode
from docflow.model.layout import upload_id as document_id
from docflow.model.version import __version__

__all__ = ["Document", "__version__", "decode", "document_id"]
