"""Convert legacy and OpenDocument files to their OOXML twins."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from docflow.model.errors import corrupt
from docflow.reading.programs import LIBREOFFICE
from docflow.reading.source import Source


def converted(source: Source, extension: str) -> Source:
    """The same document as a `docx`, `pptx` or `xlsx` in the scratch folder."""
    folder = Path(tempfile.mkdtemp(dir=source.scratch))
    original = shutil.copyfile(source.path, folder / "document")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [LIBREOFFICE.locate(), profile, "--headless", "--convert-to", extension]
    subprocess.run([*command, "--outdir", folder, original], capture_output=True, check=False)
    result = original.with_suffix(f".{extension}")
    if not result.exists():
        raise corrupt("LibreOffice could not open it")
    return replace(source, path=result)
