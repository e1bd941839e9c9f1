"""`scripts/layout-overlay` draws what layout analysis found."""

import runpy
from io import BytesIO
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image, ImageColor

from tests.support.printing import HEIGHT, WIDTH, pdf, together, typed

SCRIPT = Path(__file__).parents[3] / "scripts/layout-overlay"


def table(canvas):
    canvas.grid([72, 172, 272], [300, 280, 260])
    for y, cells in ((286, ["Lock", "Rise"]), (266, ["Mill", "2.4"])):
        for x, cell in zip((78, 178), cells, strict=True):
            canvas.drawString(x, y, cell)


@pytest.mark.parametrize("rotation", [0, 90])
def test_the_overlay_shows_rules_gutters_candidates_and_order(
    rotation, tmp_path, monkeypatch, capsys
):
    west, east = ([f"The {side} column has a line of prose here"] * 5 for side in ("west", "east"))
    document = pypdfium2.PdfDocument(pdf(together(typed(*east, x=310), typed(*west), table)))
    document[0].set_rotation(rotation)
    document.save(data := BytesIO())
    (file := tmp_path / "locks.pdf").write_bytes(data.getvalue())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(SCRIPT), str(file), "1"])

    runpy.run_path(str(SCRIPT), run_name="__main__")

    listed = [line.split()[:4] for line in capsys.readouterr().out.splitlines()]
    assert [words[3] for words in listed[:-1]] == ["west", "east", "Rise"]
    with Image.open(tmp_path / "locks-1.png") as image:
        assert image.size == (2 * WIDTH, 2 * HEIGHT)
        colors = {color for _, color in image.getcolors(image.width * image.height)}
        red, green, blue = image.getpixel((2 * 295, 2 * 210))
        assert green > red == blue
    assert colors >= set(map(ImageColor.getrgb, ["grey", "blue", "darkorange", "red"]))
