"""ZIP archives for tests."""

import zipfile
from io import BytesIO


def archive(members):
    """An archive of the bytes or text under each name. A name may be a `ZipInfo`."""
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as written:
        for name, data in members.items():
            written.writestr(name, data)
    return file.getvalue()
