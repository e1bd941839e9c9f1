"""Find the earlier mail that a reply or a forward quotes.

Most programs put it in a `blockquote`, or behind `>` in plain text. Some put it in a `div` of their
own. Outlook only writes the earlier message's headers, and all that follows them is that message.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from docflow.model.elements import Category, Element, Item, text_of
from docflow.text import spans

_MAX_DEPTH = 20
_BLOCK_TAG = re.compile(r"(?i)<(/?)(blockquote|div|hr)\b([^<>]*)>")
_NAMED = r"(?i)\b(?:id|class)\s*=\s*[\"']?[^\"'=]{0,200}?"
_HOLDS_QUOTE = re.compile(
    _NAMED + "(?:yahoo_quoted|moz-forward-container|OLK_SRC_BODY_SECTION|AOLMsgPart)"
)
_PRECEDES_QUOTE = re.compile(_NAMED + "(?:divRplyFwdMsg|stopSpelling)")
# Gmail puts a forward in the same `div` as a reply, but with no blockquote.
_GMAIL_FORWARD = re.compile(r"<div[^<>]{0,99}gmail_quote[^<>]*+>\s*+(?:<div[^<>]*+>\s*+)?-{5}")
# The indent button of Gmail and of Apple Mail makes a blockquote with no border.
_INDENT = re.compile(r"(?is)(?!.*(?:border-left|cite|quote\b)).*border:\s*none|.*webkit-indent")

# The labels of the quoted headers, in the languages that Outlook is most used in.
_LABELS = {
    "from": "from|von|de|da|van|från|fra|lähettäjä|od|feladó|kimden|от|від|από|差出人|发件人|寄件者"
    "|보낸 사람|من|מאת",
    "sent": "sent|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden|skickat|sendt|lähetetty"
    "|wysłano|odesláno|elküldve|gönderildi|отправлено|надіслано|στάλθηκε|送信日時|发送时间|寄件日期"
    "|보낸 날짜|تاريخ الإرسال|נשלח",
    "to": "to|cc",
    "date": "date|datum|fecha|data|dato|дата|日付|日期|날짜",
    "subject": "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|aihe|temat|předmět"
    "|tárgy|konu|тема|θέμα|件名|主题|主旨|제목|الموضوع|נושא",
}
_HEADER = re.compile(
    rf"(?i)[\s*]*(?:{'|'.join(f'(?P<{key}>{words})' for key, words in _LABELS.items())})\s?[:：]"
)
_SEPARATOR = re.compile(r"\s*-{2,} ?\w[^-]{3,40}-{2,}\s*$")
"""Such as `-----Original Message-----`."""
_NOTES_TIME = re.compile(r"\d\d[/.]\d\d[/.]\d{2,4} \d\d:\d\d(?::\d\d)?(?: [AP]M)?\s*+$")
"""Lotus Notes writes it with no label, after the sender and just before the To line."""
_MAX_HEADER_LINES = 12


def as_blockquotes(html: str) -> str:
    """Return the HTML with every program's quotes, and nothing else, as `blockquote`."""
    open_tags: list[str] = []

    def rewrite(tag: re.Match[str]) -> str:
        is_end, name, attributes = tag.groups()
        if name.lower() != "blockquote":  # The parser ends an added one with the element around it.
            before = "<blockquote>" if _PRECEDES_QUOTE.search(attributes) else ""
            holds_quote = _HOLDS_QUOTE.search(attributes) or _GMAIL_FORWARD.match(html, tag.start())
            return before + tag[0] + ("<blockquote>" if holds_quote else "")
        if is_end:
            return f"</{open_tags.pop() if open_tags else name}>"
        open_tags.append("section" if _INDENT.match(attributes) else name)
        return f"<{open_tags[-1]}{attributes}>"

    return _BLOCK_TAG.sub(rewrite, html)


def mark(items: list[Item]) -> Iterator[Item]:
    """Yield a body's items, with each quoted element marked as earlier mail."""
    elements = [item for item in items if isinstance(item, Element)]
    starts = _quote_starts(elements)
    open_depths: list[int] = []  # A quoted message ends with the blockquote that it starts in.
    for number, element in enumerate(elements):
        while open_depths and element.quote_depth < open_depths[-1]:
            open_depths.pop()
        before, *messages = _split(element, starts.get(number, [])[:_MAX_DEPTH])
        if not messages or before.text.strip():
            yield _quoted(before, len(open_depths))
        for opening in messages:
            open_depths.append(element.quote_depth)
            yield _quoted(opening, len(open_depths))
    yield from (item for item in items if not isinstance(item, Element))


def _quote_starts(elements: list[Element]) -> dict[int, list[int]]:
    """Return the offsets, by element, where headers open a message that is not yet in a quote."""
    lines: list[str] = []
    places: list[tuple[int, int]] = []
    for number, element in enumerate(elements):
        if isinstance(element.content, str | tuple):
            own = text_of(element.content).splitlines(keepends=True)
            lines += own
            places += [(number, at) for at in accumulate(map(len, own), initial=0)][:-1]
    depths = [elements[number].quote_depth for number, _ in places]
    starts: dict[int, list[int]] = {}
    for index in range(len(lines)):
        if headers := _header_lines(lines, index):
            before = depths[headers.start - 1] if headers.start else 0
            after = depths[min(headers.stop, len(lines) - 1)]
            if before >= depths[index] >= after:
                number, offset = places[headers.start]
                starts.setdefault(number, []).append(offset)
    return starts


def _header_lines(lines: list[str], index: int) -> range | None:
    """Return the lines of a quoted message's headers, if the one at `index` names its sender."""
    is_from_notes = _is_notes_time(lines, index)
    if not (is_from_notes or _label(lines[index]) == "from"):
        return None
    separator = _separator_before(lines, index)
    start, end = index if separator is None else separator, index + 1
    found = {label: line for line in lines[start:index] if (label := _label(line))}
    for at in range(index + 1, min(index + _MAX_HEADER_LINES, len(lines))):
        if (label := _label(lines[at])) == "from":
            break
        if label and label not in found:
            found[label] = lines[at]
            end = at + 1
    # A booking or a memo has a From and a Date too.
    signs = [
        is_from_notes or "sent" in found,
        "subject" in found,
        "@" in lines[index] and _label(lines[index]) == "from",
        separator is not None,
        "\u200e" in found.get("sent", ""),  # Windows Mail gives no subject, but marks its dates so.
    ]
    is_dated = is_from_notes or "sent" in found or "date" in found
    return range(start, end) if sum(signs) >= 2 and (is_dated or start < index) else None


def _is_notes_time(lines: list[str], index: int) -> bool:
    return (
        bool(_NOTES_TIME.search(lines[index]))
        and _label(lines[index]) in (None, "from")
        and [*map(_label, lines[index + 1 : index + 2])] == ["to"]
    )


def _separator_before(lines: list[str], index: int) -> int | None:
    """Return the separator above a From line. Thunderbird puts the subject and date in between."""
    for at in reversed(range(max(index - 3, 0), index)):
        if _label(lines[at]) not in ("subject", "date"):
            return at if _SEPARATOR.match(lines[at]) else None
    return None


def _label(line: str) -> str | None:
    return found.lastgroup if (found := _HEADER.match(line)) else None


def _split(element: Element, offsets: list[int]) -> list[Element]:
    if not offsets or not isinstance(content := element.content, str | tuple):
        return [element]
    bounds = pairwise([0, *offsets, len(text_of(content))])
    first, *rest = (spans.strip(spans.substring(content, start, end)) for start, end in bounds)
    later = Element(Category.UNCATEGORIZED_TEXT, quote_depth=element.quote_depth)
    return [replace(element, content=first), *(replace(later, content=each) for each in rest)]


def _quoted(element: Element, added_depth: int) -> Element:
    if not (depth := min(element.quote_depth + added_depth, _MAX_DEPTH)):
        return element
    # A quoted heading starts no section, and Thunderbird quotes ordinary text as preformatted.
    if element.category in (Category.TITLE, Category.CODE_SNIPPET):
        element = replace(element, category=Category.UNCATEGORIZED_TEXT, level=None)
    return replace(element, quote_depth=depth, is_earlier_mail=True)
