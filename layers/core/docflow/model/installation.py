"""Say what to install when a library is missing: from the slim install, or as an extra."""

_SINGLE_PACKAGES = {
    "langchain_core": "langchain-core",
    "llama_index": "llama-index-core",
    "pyarrow": "pyarrow",
    "urllib3": "urllib3",
    "pypandoc": "pypandoc-binary",
    "huggingface_hub": "huggingface-hub",
}
"""The modules that are enough by themselves for what needs them, and their packages."""


def advise_install(what: str, error: ImportError) -> str:
    """Return a message that names what is missing, and the command that installs it."""
    module = (error.name or "").partition(".")[0]
    if not isinstance(error, ModuleNotFoundError) or not module:
        return f"{what} needs a library that did not load: {error}."
    if package := _SINGLE_PACKAGES.get(module):
        return f"{what} needs {package}, which is not installed. Run `pip install {package}`."
    return (
        f"{what} needs {module}, which is not installed. For the whole of docflow, run "
        "`pip install .` in a clone of its repository."
    )
