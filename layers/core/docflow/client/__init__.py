"""The library from outside: what `docflow.Client` and the library's commands stand on."""
