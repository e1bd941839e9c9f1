"""`docflow convert`, which prints one document."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from docflow.cli.arguments import UsageError, read_decoder
from docflow.decoding.document import Document
from docflow.decoding.supervisor import Supervisor
from docflow.model.child_fields import describe_chunk
from docflow.model.outcome import Problem
from docflow.model.text import one_line


def execute(args: argparse.Namespace) -> int:
    """Print the document, and return 1 if it was not decoded."""
    decoder = read_decoder(args, out=None)
    changes, write = _FORMS[_choose_form(args, decoder.options.text_format)]
    decoder = replace(decoder, options=decoder.options.replace(**changes))
    with closing(Supervisor()) as supervisor:
        if args.file == "-":
            document = decoder.decode_stream(sys.stdin.buffer, supervisor, args.name)
        elif (file := Path(args.file)).is_file():
            document = decoder.decode(file, supervisor, args.name)
        elif file.is_dir():
            raise UsageError(f"{file} is a folder. `docflow decode` takes those.")
        else:  # Such as a pipe.
            with file.open("rb") as stream:
                document = decoder.decode_stream(stream, supervisor, args.name or file.name)
    for warning in document.warnings:
        _report("warning", warning)
    if document.error:
        _report(document.status, document.error)
        return 1
    sys.stdout.buffer.writelines(text.encode() + b"\n" for text in write(document))
    return 0


def _choose_form(args: argparse.Namespace, text_format: str) -> str:
    """Return the value of `--to`, which a `--text-format` may imply but not contradict."""
    form: str = args.to or ("text" if args.text_format and text_format == "plain" else "markdown")
    if args.text_format and _FORMS[form][0].get("text_format", text_format) != text_format:
        raise UsageError(f"--to {form} cannot be written with --text-format {text_format}.")
    return form


def _report(kind: str, problem: Problem) -> None:
    page = f" on page {problem.page_number}" if problem.page_number else ""
    print(f"docflow: {kind}: {problem.code}{page}: {one_line(problem.message)}", file=sys.stderr)


def _write_text(document: Document) -> Iterator[str]:
    return filter(None, [document.text])


def _write_elements(document: Document) -> Iterator[str]:
    from docflow.decoding.element_json import to_element_json

    yield json.dumps(list(to_element_json(document)), ensure_ascii=False, indent=1)


def _write_chunks(document: Document) -> Iterator[str]:
    for chunk in document.chunks:
        fields = describe_chunk(document, chunk, document.read(chunk).decode())
        yield json.dumps(fields)


_FORMS: dict[str, tuple[dict[str, str], Callable[[Document], Iterator[str]]]] = {
    "markdown": ({"text_format": "markdown", "flow": "decode"}, _write_text),
    "text": ({"text_format": "plain", "flow": "decode"}, _write_text),
    "elements": ({"text_format": "plain", "flow": "decode"}, _write_elements),
    "chunks": ({"flow": "chunk"}, _write_chunks),
}
"""For each value of `--to`, the options that it sets and the function that gives its lines."""
