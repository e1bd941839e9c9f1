"""System programs, and what to tell someone who lacks one."""

import shutil
from dataclasses import dataclass

from docflow.model.errors import Failed


@dataclass(frozen=True)
class Program:
    name: str
    commands: tuple[str, ...]
    apt: str
    brew: str

    def locate(self) -> str:
        for command in self.commands:
            if path := shutil.which(command):
                return path
        raise self.missing()

    def missing(self) -> Failed:
        return Failed(
            "missing-program",
            f"This file needs {self.name}, which is not installed. On Lambda, deploy the full "
            f"image. Elsewhere, run `apt-get install {self.apt}` or `brew install {self.brew}`.",
        )


LIBMAGIC = Program("libmagic", (), "libmagic1", "libmagic")
TESSERACT = Program("Tesseract", ("tesseract",), "tesseract-ocr", "tesseract")
LIBREOFFICE = Program(
    "LibreOffice",
    ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice"),
    "libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math",
    "--cask libreoffice",
)
