"""How what was extracted, or searched for, is shown."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.text import Text

from docflow.cli import display
from docflow.client.extraction import Extraction
from docflow.model.knowledge import EMBEDDING_FAILED, Hit, Sourced
from docflow.model.manifest import Problem
from docflow.model.text import sanitize_text


def format_source(found: Sourced) -> str:
    page = f", page {found.page_number}" if found.page_number else ""
    return display.one_line(found.file_name) + page


def show_hits(hits: Sequence[Hit]) -> None:
    for hit in hits:
        about = f"  {hit.kind}  {hit.score:.2f}  {hit.chunk_id}"
        display.out.print(Text.assemble((format_source(hit), "bold"), (about, "dim")))
        values = ", ".join(f"{k}: {v}" for k, v in (hit.values or {}).items() if v is not None)
        text = display.one_line(values or hit.excerpt)
        display.out.print(textwrap.indent(textwrap.fill(text, 96), "  "), end="\n\n")
    if not hits:
        display.out.print("Nothing of that kind is embedded for this user and collection.")


def show_extraction(made: Extraction | None) -> None:
    if made is None:
        return
    if made.tokens:
        counts = display.format_count(made.facts, "fact"), display.format_count(made.rows, "row")
        spent = display.format_count(made.tokens, "token")
        display.show_fields(extracted=f"{', '.join(counts)}, {made.discarded:,} discarded; {spent}")
    if made.embedding_tokens:
        display.show_fields(embedded=display.format_count(made.embedding_tokens, "token"))
    show_problems(made.problems.values())


def show_problems(by_chunk: Iterable[Sequence[Problem]]) -> None:
    problems = Counter(problem for own in by_chunk for problem in dict.fromkeys(own))
    for problem, count in problems.items():
        line = f"  {problem.code} in {display.format_count(count, 'chunk')}: {problem.message}"
        display.out.print(sanitize_text(line), style="yellow")
    if problems:
        cure = "redrive" if all(p.code == EMBEDDING_FAILED for p in problems) else "reprocess"
        display.out.print(f"  Once the cause is mended, `docflow {cure}` tries again.")
