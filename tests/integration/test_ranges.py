"""Documents too slow for one invocation."""

import itertools
import json
import threading
from types import SimpleNamespace

import pytest

from docflow import LibraryError
from docflow.decoding.parts import MAX_RANGES, divide_range, plan_ranges
from docflow.decoding.tasks import Decode, ReadRange
from docflow.model.errors import Failed
from docflow.model.outcome import Outcome
from tests.support.deployment import deployed
from tests.support.printing import pdf, picture, saved, scanned, together, typed

BODY = ["The orchard lies on the southern slope of the hill, above the old road."] * 4


def chapter(number):
    logo = lambda canvas: canvas.drawInlineImage(picture(paper="grey"), 72, 100, 150, 50)  # noqa: E731
    heading = typed(f"Chapter {'ABCDEFG'[number]}", top=150, size=24 if number == 0 else 16)
    return together(heading, typed(*BODY), logo)


BOOK = pdf(*map(chapter, range(5)), scanned(picture("The last page was scanned.")))
FRAMES = saved(
    picture("First frame here"), "TIFF", save_all=True, append_images=[picture("Second frame here")]
)


def result(stack, key, body):
    manifest = stack.decode(key, body, section_strategy="heading", section_within_pages="true")
    objects = {key: stack.objects.read(key) for key in stack.objects.keys(f"doc/{manifest.id}/1/")}
    return manifest.replace(started_at=""), objects, stack.text_events(), stack.announced()


def ranges_read(stack):
    return [task.pages for task in stack.function.tasks if isinstance(task, ReadRange)]


def joins(*functions):
    return sum(
        isinstance(t, Decode) and bool(t.parts) for function in functions for t in function.tasks
    )


@pytest.mark.parametrize(
    ("key", "body", "ranges"),
    [("a.pdf", BOOK, [(1, 2), (3, 4), (5, 5), (6, 6)]), ("a.tiff", FRAMES, [(1, 1), (2, 2)])],
    ids=["pdf", "tiff"],
)
def test_a_split_document_equals_an_unsplit_one(supervisor, tmp_path, request, key, body, ranges):
    with deployed(supervisor, tmp_path) as stack:
        whole = result(stack, key, body)
        assert (whole[0].status, ranges_read(stack)) == ("decoded", [])
    request.getfixturevalue("two_pages_a_range")

    with deployed(supervisor, tmp_path) as stack:
        assert result(stack, key, body) == whole
        assert (ranges_read(stack), joins(stack.function)) == (ranges, 1)


def test_only_the_chosen_pages_of_a_split_document_are_read(stack, two_pages_a_range):
    manifest = stack.decode("a.pdf", pdf(*map(chapter, range(6))), pages="2,4-9")

    assert len(ranges_read(stack)) == 2
    assert [(e["page_number"], e["text"].split("\n")[0]) for e in stack.text_events()] == [
        (2, "Chapter B"),
        (4, "Chapter D"),
        (5, "Chapter E"),
        (6, "Chapter F"),
    ]
    assert [c.page_number for c in manifest.children if c.document_type == "page"] == [2, 4, 5, 6]
    assert stack.client.text("a.pdf", page=4).startswith("Chapter D")
    with pytest.raises(LibraryError, match="has pages 2,4-6"):
        stack.client.text("a.pdf", page=1)


@pytest.fixture
def early(stack, monkeypatch):
    """Stores pages two at a time, and is released once for each."""
    monkeypatch.setattr("docflow.library.early_upload.PAGES_AT_ONCE", 2)
    early = threading.Semaphore(0)

    def around(call, proceed):
        answer = proceed(call.request)
        if "page-" in call.request.get("Key", ""):
            early.release()
        return answer

    stack.function.around = around
    return early


def test_chosen_pages_with_gaps_are_stored_early(stack, early):
    def run(task, allowance):
        outcome = stack.supervisor.run(task, allowance)
        assert all(early.acquire(timeout=60) for _ in range(2))
        return outcome

    stack.function.supervisor = SimpleNamespace(run=run)
    manifest = stack.decode("a.pdf", pdf(*map(chapter, range(5))), pages="1,3-4")

    assert [child.page_number for child in manifest.published] == [1, 3, 4]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_page_of_dropped_margins_is_stored_and_not_sent(deploy, request, is_split):
    if is_split:
        request.getfixturevalue("two_pages_a_range")
    stack = deploy(Flow="chunk")
    bodies = [chapter(0), chapter(1), together(), chapter(2)]
    pages = [together(body, typed(f"Page {n} of 4", top=770)) for n, body in enumerate(bodies, 1)]

    manifest = stack.decode("a.pdf", pdf(*pages), margins="drop")

    texts, chunks = stack.text_events(), stack.chunk_events()
    assert (bool(ranges_read(stack)), stack.client.is_done("a.pdf")) == (is_split, True)
    assert [(e["page_number"], e["index"], e["count"]) for e in texts] == [
        (1, 0, 3),
        (2, 1, 3),
        (4, 2, 3),
    ]
    assert [event["page_number"] for event in chunks] == [1, 2, 4]
    assert (stack.client.text(manifest.id, 3), " of 4" in stack.text(manifest.id)) == (
        "",
        False,
    )


def test_ranges_are_planned_by_work_and_not_by_pages():
    assert plan_ranges([0.015] * 5000, 180) == ((1, 5000),)
    assert plan_ranges([0.015] * 900 + [100, 100, 300, 1], 180) == (
        (1, 901),
        (902, 902),
        (903, 903),
        (904, 904),
    )
    assert len(plan_ranges([15] * 20_000, 1)) <= MAX_RANGES


@pytest.fixture
def fanned_out(stack, two_pages_a_range):
    document_id = stack.put("a.pdf", pdf(*map(chapter, range(5))))
    event = stack.uploads.receive()
    stack.uploads.acknowledge(event, stack.function.invoke(event))
    return document_id


def test_all_ranges_go_out_at_once_and_a_small_document_does_not_wait_for_them(stack, fanned_out):
    small = stack.put("b.txt", b"Small.")

    stack.function.invoke(stack.uploads.receive())

    assert (stack.manifest(small).status, stack.manifest(fanned_out)) == ("decoded", None)
    assert [message["pages"] for message in stack.take(stack.ranges.url)] == [
        [1, 2],
        [3, 4],
        [5, 5],
    ]


def test_duplicate_ranges_that_finish_together_join_once(stack, fanned_out):
    for message in stack.take(stack.ranges.url) * 2:
        stack.aws.sqs.send_message(QueueUrl=stack.ranges.url, MessageBody=json.dumps(message))
    first, second, third, *duplicates = iter(stack.ranges.receive, None)
    other = stack.another_function()
    stack.function.invoke(first)
    stack.function.invoke(second)

    stack.function.before_first(
        "BatchWriteItem", lambda: [other.invoke(event) for event in duplicates]
    )
    stack.function.invoke(third)

    assert other.calls
    assert (joins(stack.function, other), stack.announced()) == (1, [("Decoded", 1)])


@pytest.mark.parametrize(("crashes", "status", "tries"), [(1, "decoded", 2), (9, "failed", 3)])
def test_a_range_that_fails_is_retried_alone(
    stack, fanned_out, monkeypatch, crashes, status, tries
):
    run, turns = stack.supervisor.run, itertools.count()

    def crash(task, allowance):
        if isinstance(task, ReadRange) and task.pages == (3, 4) and next(turns) < crashes:
            return Outcome.from_error(task.revision, Failed("crashed", "It crashed."))
        return run(task, allowance)

    monkeypatch.setattr(stack.supervisor, "run", crash)
    stack.run_until_idle()

    assert stack.manifest(fanned_out).status == status
    assert [ranges_read(stack).count(pages) for pages in ((1, 2), (3, 4))] == [1, tries]
    assert not [key for key in stack.objects.keys("") if "/work/" in key]


@pytest.fixture
def slow_pages(stack, monkeypatch):
    """Only one page can be read in an invocation, whatever the estimate says."""
    monkeypatch.setattr("docflow.service.decoder.job.divide_range", one_page_each)
    run = stack.supervisor.run

    def time_out(task, allowance):
        if isinstance(task, ReadRange) and task.pages[0] < task.pages[1]:
            return Outcome.from_error(task.revision, Failed("timeout", "It took too long."))
        return run(task, allowance)

    monkeypatch.setattr(stack.supervisor, "run", time_out)


def one_page_each(pages, _selected):
    return tuple((number, number) for number in range(pages[0], pages[1] + 1))


def chapters_sent(stack):
    return "".join(event["text"].split("\n")[0][-1] for event in stack.text_events())


def test_a_range_that_runs_out_of_time_is_divided(stack, fanned_out, slow_pages):
    stack.run_until_idle()

    assert sorted(ranges_read(stack)) == [(1, 1), (1, 2), (2, 2), (3, 3), (3, 4), (4, 4), (5, 5)]
    assert (chapters_sent(stack), stack.announced()) == ("ABCDE", [("Decoded", 1)])


def test_a_divided_range_that_comes_again_queues_the_shorter_ones(stack, fanned_out, slow_pages):
    event = stack.ranges.receive()
    stack.function.invoke(event)
    messages = stack.take(stack.ranges.url)
    for message in (each for each in messages if each["pages"][0] > 2):
        stack.aws.sqs.send_message(QueueUrl=stack.ranges.url, MessageBody=json.dumps(message))

    stack.ranges.acknowledge(event, stack.function.invoke(event))
    stack.run_until_idle()

    assert (chapters_sent(stack), ranges_read(stack).count((1, 2))) == ("ABCDE", 1)


@pytest.mark.parametrize(("count", "ranges"), [(9, [(1, 8), (9, 9)]), (8, [])])
def test_an_unsplit_document_that_runs_out_of_time_is_divided(stack, monkeypatch, count, ranges):
    run = stack.supervisor.run

    def time_out(task, allowance):
        if isinstance(task, Decode) and not task.parts:
            return Outcome.from_error(task.revision, Failed("timeout", "It took too long."))
        return run(task, allowance)

    monkeypatch.setattr(stack.supervisor, "run", time_out)
    manifest = stack.decode("a.pdf", pdf(*[typed(*BODY)] * count))

    assert (manifest.status, ranges_read(stack)) == ("decoded" if ranges else "failed", ranges)
    assert len(manifest.published) == (count if ranges else 0)


def test_a_range_is_divided_by_the_pages_that_are_chosen():
    assert divide_range((73, 90), range(100)) == ((73, 80), (81, 88), (89, 90))
    assert divide_range((73, 144), range(100, 110)) == ((73, 107), (108, 144))


def test_a_join_that_fails_is_retried_without_reading_the_ranges_again(
    stack, fanned_out, monkeypatch
):
    run, turns = stack.supervisor.run, itertools.count()

    def crash(task, allowance):
        if isinstance(task, Decode) and next(turns) == 0:
            return Outcome.from_error(task.revision, Failed("timeout", "It took too long."))
        return run(task, allowance)

    monkeypatch.setattr(stack.supervisor, "run", crash)
    stack.run_until_idle()

    assert (len(ranges_read(stack)), joins(stack.function)) == (3, 2)
    assert stack.announced() == [("Decoded", 1)]


def test_a_range_in_the_dead_letter_queue_fails_its_document(stack, fanned_out):
    first = json.dumps(stack.take(stack.ranges.url)[0])

    stack.aws.sqs.send_message(QueueUrl=stack.dead_letters.url, MessageBody=first)
    stack.run_until_idle()

    assert stack.manifest(fanned_out).error.code == "retries-exhausted"


def test_an_overwrite_stops_the_ranges_of_the_old_revision(stack, fanned_out):
    manifest = stack.decode("a.pdf", pdf(typed("Short now.")))

    assert (stack.text(manifest.id), ranges_read(stack)) == ("Short now.", [])
    assert {key.split("/")[2] for key in stack.objects.keys("")} == {"2", "manifest.json"}


@pytest.mark.parametrize(
    ("text_format", "suffix", "ends_well"),
    [("plain", "txt", True), ("plain", "txt", False), ("markdown", "md", True)],
)
def test_pages_are_stored_once_while_later_ones_are_read(
    stack, early, text_format, suffix, ends_well
):
    seen = []

    def run(task, allowance):
        manifest = stack.supervisor.run(task, allowance)
        assert all(early.acquire(timeout=60) for _ in range(4))
        seen.extend(key.rpartition("/")[2] for key in stack.objects.keys("doc/"))
        return manifest if ends_well else Outcome.from_error(task.revision, Failed("crashed", ""))

    stack.function.supervisor = SimpleNamespace(run=run)
    manifest = stack.decode("a.pdf", pdf(*map(chapter, range(1, 7))), text_format=text_format)

    puts = [c.request["Key"] for c in stack.function.calls if c.operation == "PutObject"]
    assert seen == [f"page-000{number}.{suffix}" for number in (1, 2, 3, 4)]
    assert len([key for key in puts if "page-" in key]) == (6 if ends_well else 4)
    assert [key for key in stack.objects.keys("") if "page-" in key] == [
        child.key for child in manifest.published
    ]
