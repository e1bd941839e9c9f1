"""OpenDocument files, made from raw XML."""

from io import BytesIO
from zipfile import ZipFile

ODF = "urn:oasis:names:tc:opendocument:xmlns"
FRAME = '<draw:frame svg:width="9cm" svg:height="2cm">{}</draw:frame>'.format


def open_document(kind, body, manifest=""):
    mime_type = f"application/vnd.oasis.opendocument.{kind}"
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("mimetype", mime_type)
        archive.writestr(
            "META-INF/manifest.xml",
            f'<m:manifest xmlns:m="{ODF}:manifest:1.0">'
            f'<m:file-entry m:full-path="/" m:media-type="{mime_type}"/>'
            f'<m:file-entry m:full-path="content.xml" m:media-type="text/xml">{manifest}'
            "</m:file-entry></m:manifest>",
        )
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{ODF}:office:1.0" xmlns:text="{ODF}:text:1.0" '
            f'xmlns:draw="{ODF}:drawing:1.0" xmlns:svg="{ODF}:svg-compatible:1.0" '
            'xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'xmlns:table="{ODF}:table:1.0">'
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
            "</office:document-content>",
        )
    return file.getvalue()


def flat_document(kind, body):
    with ZipFile(BytesIO(open_document(kind, body))) as archive:
        content, mime_type = archive.read("content.xml"), archive.read("mimetype")
    named = content.replace(b" ", b' office:mimetype="%s" ' % mime_type, 1)
    return named.replace(b"document-content", b"document")
