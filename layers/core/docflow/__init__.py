"""docflow decodes documents into pages, sections and images.

`decode` and `Document` are the Python interface. The subpackages are internal.
"""

from docflow.decoding.folder import Document, decode
from docflow.model.version import __version__

__all__ = ["Document", "__version__", "decode"]
