"""Find the system programs that some formats need, and say how to install a missing one."""

import shutil
from dataclasses import dataclass

from docflow.model.errors import Failed


@dataclass(frozen=True)
class Program:
    """A system program or library, with the Debian and Homebrew packages that provide it."""

    name: str
    commands: tuple[str, ...]
    """The names or paths that its executable may have. A library has none."""
    apt: str
    brew: str

    def locate(self) -> str:
        """Return the program's path, or raise `missing-program`."""
        for command in self.commands:
            if path := shutil.which(command):
                return path
        raise self.missing()

    def missing(self) -> Failed:
        """Return the error that says how to install it."""
        return Failed(
            "missing-program",
            f"This file needs {self.name}, which is not installed. On Lambda, deploy the standard "
            f"or full image. Elsewhere, run `apt-get install {self.apt}` or "
            f"`brew install {self.brew}`.",
        )


LIBMAGIC = Program("libmagic", (), "libmagic1", "libmagic")
TESSERACT = Program("Tesseract", ("tesseract",), "tesseract-ocr", "tesseract")
LIBREOFFICE = Program(
    "LibreOffice",
    ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice"),
    "libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math",
    "--cask libreoffice",
)
