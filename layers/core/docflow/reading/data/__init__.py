"""XML and JSON: every name and value as written, in groups that say where they belong."""

from docflow.reading.data.json_values import read_json
from docflow.reading.data.xml_values import read_xml

__all__ = ["read_json", "read_xml"]
