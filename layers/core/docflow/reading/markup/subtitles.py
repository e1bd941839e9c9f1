"""Read WebVTT, SubRip and SubStation subtitles as their spoken lines, joined into sentences."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from itertools import pairwise
from typing import NamedTuple

from docflow.model.elements import Item, ReadWarning
from docflow.reading.plain import read_text
from docflow.reading.source import Source
from docflow.reading.web import read_html
from docflow.text.patterns import ends_sentence

_TIME = r"(?:\d{1,4}:){1,2}\d\d?(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*", re.MULTILINE)
_NEXT_CUE_NUMBER = re.compile(r"\n[ \t]*\n[ \t]*\d+\s*\Z")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s++([^<>]{1,100})>")
_UNSHOWN = re.compile(
    r"</?(?:[cvbiu]|font|span|lang|ruby)(?:[.\s][^<>]*)?>|<\d[\d:.]*>|\{(?:\\|[ycfsp]:)[^{}]*\}",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?(?!(?:s|rt|br ?/?)>)([A-Za-z][\w:-]*+)(?:[.\s][^<>]*+|/)?>")
_END_TAG = re.compile(r"</([\w:-]+)")
_ATTRIBUTE = re.compile(r"\s[\w:-]+=|/>")
_ESCAPED_TAG = re.compile(r"&lt;(/?(?:s|rt|br ?/?))&gt;")
_PATH_OR_SPACE = re.compile(r"\b[A-Z]:\\\S*|\\[hN]")
_EVENT = re.compile(r"^(Format|Dialogue):[ \t]*(.*)", re.MULTILINE)
_EVENT_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}[^{]*")
_STRIKE = re.compile(r"\{(?=[^{}]*\\s([01])(?!\d))[^{}]*+\}")
_BLINK_SECONDS = 0.1
_MAX_ROLLING_LINES = 4
_MAX_PARAGRAPH_CHARS = 1000


class _Cue(NamedTuple):
    start: float
    end: float
    speaker: str
    lines: list[str]


def read(source: Source) -> Iterator[Item]:
    """Read a subtitle file. Its times, positions, styles and notes are left out."""
    text = source.text()
    cues = list(_timed_cues(text)) or sorted(_dialogue(text), key=lambda cue: cue.start)
    if not cues and not text.lstrip().startswith(("WEBVTT", "[Script Info]")):
        yield ReadWarning("read-as-text", "The file has no cues, so it is kept as it was typed.")
        yield from read_text(text)
        return
    html = "".join(f"<div>{escape(words)}</s></div>" for words in _paragraphs(_unrolled(cues)))
    yield from read_html(_ESCAPED_TAG.sub(r"<\1>", html))


def _timed_cues(text: str) -> Iterator[_Cue]:
    """Yield the cues of WebVTT or SubRip, one for each voice."""
    header, *parts = _TIMING.split(text)
    closed = set(_END_TAG.findall(text.lower()))

    def without_tag(tag: re.Match[str]) -> str:
        """Keep what only looks like a tag, as `<laughs>` does."""
        return "" if tag[1].lower() in closed or _ATTRIBUTE.search(tag[0]) else tag[0]

    for start, end, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        # A blank line ends a WebVTT cue. SubRip's may hold one.
        body = rest.split("\n\n")[0] if "WEBVTT" in header else _NEXT_CUE_NUMBER.sub("", rest)
        voices = ["", *_VOICE.split(body)]
        for speaker, words in zip(voices[::2], voices[1::2], strict=True):
            shown = _TAG.sub(without_tag, _UNSHOWN.sub("", words))
            if lines := _lines(unescape(shown if "WEBVTT" in header else _with_spaces(shown))):
                yield _Cue(_seconds(start), _seconds(end), unescape(speaker).strip(), lines)


def _dialogue(text: str) -> Iterator[_Cue]:
    """Yield the cues of SubStation, where braces hold styles and comments."""
    names = _EVENT_FIELDS.split(",")
    for kind, values in _EVENT.findall(text.partition("[Events]")[2]):
        if kind == "Format":
            names = [name.strip().replace("actor", "name") for name in values.lower().split(",")]
            continue
        event = dict(zip(names, values.split(",", len(names) - 1), strict=False))
        words = _DRAWING.sub("", event.get("text", ""))
        words = _STRIKE.sub(lambda code: "<s>" if code[1] == "1" else "</s>", words)
        words = _with_spaces(re.sub(r"\{[^{}]*\}", "", words)).replace(r"\n", "\n")
        if lines := _lines(words):
            start, end = (_seconds(event.get(name, "")) for name in ("start", "end"))
            yield _Cue(start, end, event.get("name", "").strip(), lines)


def _with_spaces(text: str) -> str:
    """Replace SubStation's hard space and line break, which players obey in SubRip too."""
    return _PATH_OR_SPACE.sub(lambda found: {r"\h": " ", r"\N": "\n"}.get(found[0], found[0]), text)


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.split("\n") if line.strip()]


def _seconds(time: str) -> float:
    parts = re.findall(r"\d{1,4}(?:\.\d+)?", time.replace(",", "."))[-3:]
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))


def _unrolled(cues: list[_Cue]) -> Iterator[_Cue]:
    """Yield each cue without the lines that stay on the screen from the one before it."""
    yield from cues[:1]
    for before, cue in pairwise(cues):
        kept = _kept_lines(before, cue)
        yield cue._replace(lines=_lines("\n".join(cue.lines).removeprefix(kept)))


def _kept_lines(before: _Cue, cue: _Cue) -> str:
    if cue.speaker != before.speaker or cue.start > before.end + _BLINK_SECONDS:
        return ""
    # Words that are said twice get two whole cues. A copy is brief, or is shown at the same time.
    briefest = min(before.end - before.start, cue.end - cue.start)
    if cue.lines == before.lines and cue.start >= before.end and briefest > _BLINK_SECONDS:
        return ""
    text = "\n".join([*cue.lines, ""])
    for count in range(_MAX_ROLLING_LINES, 0, -1):
        end = "\n".join(before.lines[-count:])
        if text.startswith(f"{end}\n") or (text.startswith(f"{end} ") and not ends_sentence(end)):
            return end
    return ""


def _paragraphs(cues: Iterable[_Cue]) -> Iterator[str]:
    """Join lines until a cue ends a sentence, or another speaker starts."""
    paragraph = speaker = ""
    for cue in cues:
        for place, line in enumerate(cue.lines):
            is_full = ends_sentence(paragraph[-20:]) or len(paragraph) > _MAX_PARAGRAPH_CHARS
            is_new_voice = cue.speaker != speaker or line.startswith(("-", ">>"))
            if is_new_voice or (is_full and place == 0):
                yield paragraph
                paragraph, speaker = f"{cue.speaker}:" if cue.speaker else "", cue.speaker
            paragraph += f" {line}"
    yield paragraph
