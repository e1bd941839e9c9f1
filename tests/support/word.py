"""Word files, made from raw XML."""

from io import BytesIO
from zipfile import ZipFile

from docx import Document
from docx.oxml import parse_xml

from tests.support.reading import read

SCHEMAS = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{SCHEMAS}/{path}"'
    for prefix, path in {
        "w": "wordprocessingml/2006/main",
        "r": "officeDocument/2006/relationships",
        "m": "officeDocument/2006/math",
        "a": "drawingml/2006/main",
        "w16se": "symex",
        "mc": "markup-compatibility/2006",
        "wp": "drawingml/2006/wordprocessingDrawing",
    }.items()
) + (
    ' xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office"'
    ' xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
    ' xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"'
)
PLAIN = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


def docx(body, kind=PLAIN, namespaces=NAMESPACES, page="", **parts):
    """Each part's name is also its relationship's id and type."""

    def relationships(targets):
        entries = "".join(
            f'<Relationship Id="{name}" Target="{target}" '
            f'Type="{SCHEMAS}/officeDocument/2006/relationships/{name}"/>'
            for name, target in targets.items()
        )
        return f"<Relationships>{entries}</Relationships>"

    file = BytesIO()
    with ZipFile(file, "w") as archive:
        types = f'<Types><Override PartName="/word/document.xml" ContentType="{kind}"/></Types>'
        archive.writestr("[Content_Types].xml", types)
        archive.writestr("_rels/.rels", relationships({"officeDocument": "word/document.xml"}))
        document = f"<w:document {namespaces}>{page}<w:body>{body}</w:body></w:document>"
        archive.writestr("word/document.xml", document)
        for name in ("document.xml", *parts):
            archive.writestr(f"word/_rels/{name}.rels", relationships({n: n for n in parts}))
        for name, data in parts.items():
            xml = f"<w:{name} {namespaces}>{data}</w:{name}>"
            archive.writestr(f"word/{name}", data if isinstance(data, bytes) else xml)
    return file.getvalue()


def word(body, hidden="drop", **parts):
    return read("letter.docx", docx(body, **parts), hidden=hidden)


def write_docx(path, body, numbering=""):
    """Write a file that is complete enough for LibreOffice to open."""
    document = Document()
    document.element.body[:0] = parse_xml(f"<w:body {NAMESPACES}>{body}</w:body>")[:]
    lists = parse_xml(f"<w:numbering {NAMESPACES}>{numbering}</w:numbering>")
    document.part.numbering_part.element[:] = lists[:]
    document.save(path)
    return path


def r(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if '<' in content else r(content)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def field(code, result=None, form=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    shown = "" if result is None else mark("separate", "") + result
    return mark("begin", form) + code + shown + mark("end", "")


def code(text):
    return f"<w:r><w:instrText>{text}</w:instrText></w:r>"


def item(text, depth=0, properties="", list_id=1):
    place = f'<w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/>'
    return p(text, f"{properties}<w:numPr>{place}</w:numPr>")


def numbering(*levels):
    definitions = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{pattern}"/>{"".join(more)}</w:lvl>'
        for depth, (style, pattern, *more) in enumerate(levels)
    )
    return (
        f'<w:abstractNum w:abstractNumId="0">{definitions}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )


def m(name, **arguments):
    inner = "".join(
        f"<m:{key}>{value if '<' in value else f'<m:r><m:t>{value}</m:t></m:r>'}</m:{key}>"
        for key, value in arguments.items()
    )
    return f"<m:{name}>{inner}</m:{name}>"


def text_box(content):
    box = f"<w:drawing><w:txbxContent>{content}</w:txbxContent></w:drawing>"
    choices = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    return p(f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>")


RAISED = '<w:vertAlign w:val="superscript"/>'
CITATION = '<w:r><w:footnoteReference w:id="7"/></w:r>'
HEADED = '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
TICKED = "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"
PLACES = {
    "body": word,
    "cell": lambda xml, **parts: word(table([xml]), **parts),
    "text box": lambda xml, **parts: word(text_box(xml), **parts),
    "header": lambda xml, **parts: word(HEADED, header=xml, **parts),
    "note": lambda xml, **parts: word(
        p(CITATION), footnotes=f'<w:footnote w:id="7">{xml}</w:footnote>', **parts
    ),
}
