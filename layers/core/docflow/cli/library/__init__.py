"""The commands that work on a stack's library, each a thin layer over `docflow.Client`."""
