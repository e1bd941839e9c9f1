"""Read a file with unstructured's own partitioners."""
