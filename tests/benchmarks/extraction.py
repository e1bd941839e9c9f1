"""How much a model gets right, on made-up sentences whose facts are known. It needs `make model`.

Further arguments, such as --model-url, go to `docflow run`.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from tests.support.serving import ROOT, docflow

LOCKS = [
    ("Upper Mill Lock", "Ada Finch", 1794, 4.5),
    ("Long Reach Lock", "Tom Reed", 1811, 6.25),
    ("Tannery Lock", "Mia Stone", 1802, 3.0),
    ("Kiln Lock", "Sam Pike", 1830, 5.75),
]
WORDINGS = (
    "{1} is the keeper of {0}. {0} was built in {2}, and its toll is {3}.",
    "{0}, built in {2}, charges a toll of {3}. It is kept by {1}.",
)
FLOWS = {
    "graph-rag": (),
    "agent": (),
    "ontology": ("--ontology", ROOT / "examples/locks.ttl"),
    "rows": ("--row-schema", ROOT / "examples/locks.yaml"),
}


def links(events):
    """The two ends of each extracted triple, in either order."""
    triples = (t for event in events["triples"] for t in event["triples"] if "g" not in t)
    for triple in triples:
        ends = (triple[end].get("iri", triple[end].get("value")) for end in "so")
        yield frozenset(end.rpartition("/")[2].replace("-", " ").lower() for end in ends)


def score(flow, events):
    if flow == "rows":
        rows = [row for event in events["knowledge"] for row in event.get("rows", ())]
        found = [
            tuple(row.get(name) for name in ("lock", "keeper", "built", "toll")) for row in rows
        ]
        return f"{sum(tuple(map(str, lock)) in found for lock in LOCKS)} of {len(LOCKS)} rows"
    wanted = {frozenset((lock[0].lower(), str(end).lower())) for lock in LOCKS for end in lock[1:3]}
    return f"{len(wanted & set(links(events)))} of {len(wanted)} links"


def main(path):
    sections = (f"# Lock\n\n{WORDINGS[n % 2].format(*lock)}\n\n" for n, lock in enumerate(LOCKS))
    path.write_text("".join(sections))
    print("| Flow | Right | Extracted | Discarded | Chunks with a problem | Tokens | Seconds |")
    for flow, flags in FLOWS.items():
        started = time.perf_counter()
        ended = json.loads(
            docflow("run", path, "--json", "--flow", flow, *flags, *sys.argv[1:]).stdout
        )
        (made,) = ended["extraction"].values()
        counts = (
            made["facts"] + made["rows"],
            made["discarded"],
            len(made["problems"]),
            made["tokens"],
        )
        cells = flow, score(flow, ended["events"]), *counts, round(time.perf_counter() - started)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "locks.md"))
