"""Read a file with unstructured's own `partition()`, for the option `reader=unstructured`.

The `hi_res` strategy shares the modules that load unstructured and convert its elements.
"""
