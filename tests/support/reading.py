"""Read a file in this process, as the decoder would, and look at what came out."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import lxml.html

from docflow.model.elements import Category, Element, Page, ReadWarning
from docflow.model.options import Limits, Options
from docflow.reading import dispatch
from docflow.reading.source import Source
from docflow.rendering.plain import render

CASES = Path(__file__).parents[1] / "cases"


@dataclass
class Reading:
    format: str
    items: list

    @property
    def elements(self):
        return [item for item in self.items if isinstance(item, Element)]

    @property
    def pages(self):
        return [item for item in self.items if isinstance(item, Page)]

    @property
    def notices(self):
        return [item for item in self.items if isinstance(item, ReadWarning)]

    @property
    def pictures(self):
        return [element.picture for element in self.elements if element.picture]

    @property
    def texts(self):
        return list(filter(None, map(render, self.elements)))

    @property
    def text(self):
        return "\n\n".join(self.texts)

    @property
    def rows(self):
        """The cell texts of every table row, nested ones included."""
        return [
            [" ".join(cell.text_content().split()) for cell in row.xpath("td|th")]
            for table in self.of(Category.TABLE)
            for row in lxml.html.fromstring(table).iter("tr")
        ]

    def of(self, category):
        return [render(element) for element in self.elements if element.category == category]


def read(
    name,
    data=None,
    *,
    declared_type=None,
    limits=None,
    pages=None,
    passwords=(),
    ocr_models=None,
    **options,
):
    """Read the file at the path `name`, or `data` (bytes or text) as a file of that name."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "upload")
        data = Path(name).read_bytes() if data is None else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        source = Source(
            path,
            Path(name).name,
            Path(scratch),
            Options().with_overrides(options),
            limits or Limits(),
            declared_type,
            pages,
            passwords,
            ocr_models,
        )
        source, found = dispatch.identify(source)
        return Reading(found.name, list(dispatch.read(source, found)))
