"""Documents with pictures, which `ScriptedVision` tells apart by their sizes."""

import base64

from PIL import Image
from reportlab.lib.utils import ImageReader

from tests.support.printing import saved


def png(width, height=80, colour="teal"):
    return saved(Image.new("RGB", (width, height), colour))


def page(*parts):
    """HTML, with a picture for each part that is bytes."""
    tags = (
        each
        if isinstance(each, str)
        else f'<img src="data:image/png;base64,{base64.b64encode(each).decode()}">'
        for each in parts
    )
    return f"<!doctype html><meta charset=utf-8><body>{''.join(tags)}".encode()


def drawn(width, size=(200, 100)):
    """A picture on a page of a PDF, below where `typed` writes."""
    image = ImageReader(Image.new("RGB", (width, 80), "teal"))
    return lambda canvas: canvas.drawImage(image, 72, 400, *size)


def said(width, height=80):
    return f"[Image described by a model: It is {width} by {height}.]"
