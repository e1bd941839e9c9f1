"""Mixed uploads, owners, moves and deletes, with AWS calls failing and functions killed at random.

Two functions work at once. At the end, every key is held against a clean decoding of what it holds.
"""

import os
import random
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from unittest.mock import patch

from botocore.exceptions import ClientError, EndpointConnectionError, ReadTimeoutError

import docflow
from docflow.aws.clients import Clients
from docflow.client.stack import LibraryError
from docflow.decoding.supervisor import Supervisor
from docflow.local.server import refuse_other_hosts
from docflow.service.runtime import observability
from tests.support.deployment import BATCH_CALLS, Function, Killed, deployed, first_entry_fails
from tests.support.office import word_file, workbook_file
from tests.support.printing import pdf, picture, scanned, typed

FAILING = 0.05
"""Of requests, half before they take effect and half after. Of batches, as many fail in part."""
OUTLASTING = 0.002
"""Of calls: the fault outlasts botocore's retries."""
FATAL = 0.005
"""Of calls: the function is killed just before or after."""
FIRST_KILL_BY = 300
"""Calls. Threads take turns differently in each run, so a short one might have no kill."""
WAVE = 10

KINDS = {
    "txt": lambda word: f"The {word} gate is not locked.".encode(),
    "md": lambda word: "".join(f"# {word} {n}\n\nText.\n\n" for n in range(12)).encode(),
    "csv": lambda word: f"Part;Count\n{word};7\n".encode(),
    "html": lambda word: f"<h1>{word}</h1><p>Pets are not allowed.</p>".encode(),
    "docx": lambda word: word_file(word, "Pets are not allowed."),
    "xlsx": lambda word: workbook_file(["Part", "Count"], [word, 7]),
    "pdf": lambda word: pdf(typed(f"The {word} gate.")),
    "long.pdf": lambda word: pdf(*(typed(f"The {word} gate is {n}.") for n in "ABCDEFGHI")),
    "scan.pdf": lambda word: pdf(scanned(picture(f"The {word} gate is open."))),
    "cut.docx": lambda word: word_file(word)[:5000],
    "empty": lambda word: b"",
}
CHUNKED = ("txt", "csv", "html", "pdf")
WORDS = ("north", "south", "east", "west")
OWNERS = (
    *({}, {}, {"user": "ann"}, {"collection": "hr"}),
    *({"user": "ann", "collection": "hr"}, {"user": "bo", "collection": "hr"}),
    {"user": "ann", "collection": "restricted"},
)


class Weather:
    """Decides which calls fail. moto's conditional writes are not atomic, so calls take turns."""

    def __init__(self, seed):
        self.random, self.turn, self.counts = random.Random(seed), threading.RLock(), Counter()
        self.clients = Clients.local(None)
        for client in vars(self.clients).values():
            client.meta.events.register_first("before-send", self._on_the_way_there)
            client.meta.events.register_last("before-send", self._on_the_way_back)

    def for_an_invocation(self):
        dead = threading.Event()

        def around(call, proceed):
            with self.turn:
                self.counts["calls"] += 1
                self._may_kill(dead)
                if self._happens(OUTLASTING, "faults that outlasted their retries"):
                    raise ClientError({"Error": {"Code": "Throttling"}}, call.operation)
                if call.operation in BATCH_CALLS and self._happens(FAILING, "partial batches"):
                    return first_entry_fails(call, proceed)
                answer = proceed(call.request)
                self._may_kill(dead)
                return answer

        return around

    def _may_kill(self, dead):
        is_overdue = self.counts["calls"] > FIRST_KILL_BY and not self.counts["functions killed"]
        if dead.is_set() or self._happens(1 if is_overdue else FATAL / 2, "functions killed"):
            dead.set()
            raise Killed

    def _on_the_way_there(self, request, **_):
        if self._happens(FAILING / 2, "calls that failed"):
            raise EndpointConnectionError(endpoint_url=request.url)

    def _on_the_way_back(self, request, **_):
        if self._happens(FAILING / 2, "calls that failed"):
            raise ReadTimeoutError(endpoint_url=request.url)

    def _happens(self, chance, name):
        happens = self.random.random() < chance
        self.counts[name] += happens
        return happens


def work_until_idle(stack, weather, supervisor):
    worked = True
    while worked:
        worked = False
        for source in chain(*stack.sources.values()):
            with weather.turn:
                event = source.receive()
            if event:
                around, answer, worked = weather.for_an_invocation(), None, True
                function = Function(stack, around, clients=weather.clients, supervisor=supervisor)
                try:
                    answer = function.invoke(event)
                except Killed:
                    answer = None
                with weather.turn:
                    source.acknowledge(event, answer)


class Consumer:
    """Keeps what the events say, and drops what they void."""

    def __init__(self, stack):
        self.stack, self.floor, self.outcomes = stack, Counter(), set()
        self.texts, self.described = defaultdict(set), set()

    def catch_up(self):
        for event in (*self.stack.text_events(), *self.stack.chunk_events()):
            owner = event["metadata"]["user"], event["metadata"]["collection"]
            piece = event["revision"], event["document_id"], self.stack.client.text_of(event), owner
            self.texts[event["metadata"]["root"]].add(piece)
        for event in self.stack.triples_events():
            self.described |= {triple["s"]["iri"] for triple in event["triples"]}
        for event in self.stack.lifecycle():
            status, revision = event["type"].split()[1].lower(), event["revision"]
            self.outcomes.add((event["id"], revision, status))
            floor = {"decoded": revision, "removed": revision + 1}.get(status, 0)
            self.floor[event["id"]] = max(self.floor[event["id"]], floor)

    def holds(self, document_id):
        return {each[1:] for each in self.texts[document_id] if each[0] >= self.floor[document_id]}


@cache
def body_of(kind, word):
    return KINDS[kind](word)


@cache
def cleanly_decoded(kind, word):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"a.{kind}")).write_bytes(body_of(kind, word))
        document = docflow.decode(path, section_strategy="heading")
        return document.status, None if document.error else document.text


@dataclass
class Key:
    """What one key holds, and what the manual says should come of it."""

    content: tuple | None = None
    """Its kind and word, or None once it is deleted."""
    names: dict = field(default_factory=dict)
    first: tuple | None = None
    moved_to: str | None = None
    accepted: tuple | None = None
    """The content that was last accepted, and the owner that it went to."""
    is_in_conflict: bool = False

    is_deleted: bool = False
    """In this wave, whether or not it was uploaded again."""
    removals: int = 0

    def settle(self, removals):
        """The functions run after each wave, so they see only its last upload.

        If the owner's upload follows a delete and is decoded before that is heard of, the document
        goes on. `removals`, the number that have been announced, tells whether that happened.
        """
        was_deleted, was_removed = self.is_deleted, removals > self.removals
        self.is_deleted, self.removals = False, removals
        if self.content is None or (was_deleted and was_removed):
            self.first = self.moved_to = self.accepted = None
        if self.content is None:
            return
        named = tuple(self.names.get(name) for name in ("user", "collection"))
        user, collection = self.first = self.first or tuple(name or "default" for name in named)
        present = self.accepted and self.accepted[1][1]
        self.is_in_conflict = named[0] not in (None, user) or named[1] not in (
            *(None, collection, self.moved_to, present),
        )
        assert not (was_deleted and self.is_in_conflict), "a delete did not free its key"
        if not self.is_in_conflict:
            self.accepted = self.content, (user, self.moved_to or collection)


def problems_of(stack, consumer, holding):
    named_keys, named_children = set(), set()
    for key, expected in holding.items():
        document_id = docflow.document_id(stack.input_bucket, key)
        record, manifest = stack.records.get(document_id), stack.manifest(document_id)
        content, owner = expected.accepted or (None, None)
        status, text = cleanly_decoded(*content) if content else ("removed", None)
        is_in_conflict = bool(content) and expected.is_in_conflict
        status = "rejected" if is_in_conflict else status
        chunks = [
            child for child in stack.records.children(record) if child.chunk_index is not None
        ]
        children = (*(manifest.children if manifest else ()), *chunks)
        published = {
            (c.id, stack.objects.read(c.key).decode(), owner) for c in children if c.published
        }
        is_announced = (record.id, record.revision, status) in consumer.outcomes
        checks = {
            f"is {record.status}, not {status}": record.status == status,
            "has other text": text is None or stack.text(document_id) == text,
            "has another owner": owner in (None, (record.owner.user, record.owner.collection)),
            "has the wrong error": is_in_conflict == ("owner-conflict" in str(record.error)),
            "was not announced": is_announced or not record.revision,
            "has the wrong manifest": (manifest is None) == (content is None),
            "differs from its events": consumer.holds(document_id) == published,
            "has the wrong chunks": len(chunks) == (content is not None and content[0] in CHUNKED),
            "lacks provenance": {child.id for child in children} <= consumer.described,
        }
        yield from (f"{key} {problem}" for problem, holds in checks.items() if not holds)
        if manifest:
            named_keys |= {f"doc/{document_id}/manifest.json", manifest.elements_key} - {None}
        named_keys |= {child.key for child in children}
        named_children |= {child.id for child in children}
    recorded = {item["child_id"]["S"] for item in stack.items() if "child_id" in item}
    yield from (f"{key} is lost or orphaned" for key in named_keys ^ set(stack.objects.keys("")))
    yield from (f"{child} is lost or orphaned" for child in named_children ^ recorded)
    unhandled = stack.take(stack.template.reference("UnhandledQueue"))
    yield from (f"unhandled: {message}" for message in unhandled)


def change(stack, chance, holding, kinds):
    """Upload a file, perhaps over a recent key. Some are repeated, moved, resent or deleted."""
    recent = list(holding)[-2 * WAVE :]
    kind = chance.choice(kinds)
    key = f"{len(holding)}.{kind}"
    if recent and chance.random() < 0.3:
        key = chance.choice(recent)
        kind = key.partition(".")[2]
    held = holding.setdefault(key, Key())
    held.content, held.names = (kind, chance.choice(WORDS)), chance.choice(OWNERS)
    flow = "chunk" if kind in CHUNKED else "decode"
    record = stack.records.get(stack.put(key, body_of(*held.content), flow=flow, **held.names))
    if record and record.status != "removed" and chance.random() < 0.3:
        collection = chance.choice((None, "restricted"))
        try:
            stack.client.reprocess(record.id, collection=collection)
            held.moved_to = collection or held.moved_to
        except LibraryError:
            assert collection, "a plain reprocess was refused"
            assert held.names, "a move was refused, though the upload names no owner"
    if record and record.readable_revision and chance.random() < 0.3:
        stack.client.republish(record.id)
    if chance.random() < 0.1:
        stack.send(stack.notification(key))
    if recent and chance.random() < 0.1:
        stack.delete(deleted := chance.choice(recent))
        holding[deleted].content, holding[deleted].is_deleted = None, True


def soak(uploads=1000, kinds=tuple(KINDS), seed=1):
    with ExitStack() as context:
        enter = context.enter_context
        enter(patch("botocore.retries.standard.ExponentialBackoff.delay_amount", return_value=0))
        enter(patch("docflow.service.runtime.invocation.Invocation.range_seconds", 0.07))
        supervisors = Supervisor(), Supervisor()
        for supervisor in supervisors:
            context.callback(supervisor.close)
        folder = Path(enter(tempfile.TemporaryDirectory()))
        stack = enter(deployed(supervisors[0], folder, SectionStrategy="heading", Chunker="true"))
        functions = enter(ThreadPoolExecutor(len(supervisors)))
        weather, consumer, chance, holding = Weather(seed), Consumer(stack), random.Random(seed), {}
        for done in range(0, uploads, WAVE):
            for _ in range(min(WAVE, uploads - done)):
                change(stack, chance, holding, kinds)
            list(functions.map(lambda each: work_until_idle(stack, weather, each), supervisors))
            consumer.catch_up()
            removals = Counter(name for name, _, status in consumer.outcomes if status == "removed")
            for key, held in holding.items():
                held.settle(removals[docflow.document_id(stack.input_bucket, key)])
        ends = Counter(item["status"]["S"] for item in stack.items() if "status" in item)
        ends["of the rejected in conflict"] = str(stack.items()).count("owner-conflict")
        return weather.counts + ends, list(problems_of(stack, consumer, holding))


if __name__ == "__main__":
    refuse_other_hosts()
    os.environ |= {"POWERTOOLS_METRICS_DISABLED": "true", "AWS_EC2_METADATA_DISABLED": "true"}
    observability.logger.setLevel("CRITICAL")
    counts, problems = soak(*map(int, sys.argv[1:2]))
    print(*(f"{count:7,} {name}" for name, count in counts.most_common()), *problems, sep="\n")
    print(f"{len(problems):7,} lost, stuck or orphaned")
    sys.exit(bool(problems))
