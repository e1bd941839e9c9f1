"""The commands that work on a stack's library through `docflow.Client`.

Each is a function that has the command's name and returns its exit code.
"""
