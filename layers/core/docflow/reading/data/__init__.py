"""Read XML and JSON: every name and value as written, grouped under the path of its parent."""
