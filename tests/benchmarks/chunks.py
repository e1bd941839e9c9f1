"""How many chunks are too short to embed, at the default size.

    .venv/bin/python -m tests.benchmarks.chunks FILE...

A page's only chunk is not counted as short, since the page has nothing else.
"""

import sys
from collections import Counter

import docflow

SHORT = 100


def count_chunks(path, text_format):
    """The number of chunks, and of short ones."""
    document = docflow.decode(path, flow="chunk", text_format=text_format, strategy="fast")
    on_page = Counter(chunk.parent_id for chunk in document.chunks)
    shared = [chunk for chunk in document.chunks if on_page[chunk.parent_id] > 1]
    return len(document.chunks), sum(len(document.read(c).decode()) < SHORT for c in shared)


def main(paths):
    for text_format in ("plain", "markdown"):
        counts = {path: count_chunks(path, text_format) for path in paths}
        counts["all"] = tuple(map(sum, zip(*counts.values(), strict=True)))
        for name, (total, short) in counts.items():
            print(f"{text_format:9}{short:5} of {total:5} {short / max(total, 1):6.1%}  {name}")


if __name__ == "__main__":
    main(sys.argv[1:])
