"""Ask for something for many documents, perhaps wait for each, and report. One stops no other."""

import argparse
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from docflow.cli import display, results
from docflow.client.client import Client
from docflow.client.lookup import DocumentInfo
from docflow.client.stack import LibraryError
from docflow.model.manifest import FrozenModel, Problem
from docflow.model.text import decode_os_name

Action = Callable[[str], str | None]
"""Takes a name, and may give another by which to wait for the document."""

_THREADS = 8


class _Submission(FrozenModel):
    name: str
    status: str
    error: Problem | None = None

    @classmethod
    def from_error(cls, name: str, status: str, error: Exception | str) -> "_Submission":
        return cls(name=name, status=status, error=Problem(code="not-done", message=str(error)))


def apply_to_each(
    client: Client,
    args: argparse.Namespace,
    status: str,
    labels: Mapping[str, str],
    action: Action,
    skipped: Mapping[str, str] | None = None,
) -> int:
    """`labels` says how each name is shown, and `status` what it is once it has been asked for.

    `skipped` gives the reason for each name that is only to be reported.
    """
    skipped = skipped or {}
    outcomes: list[_Submission | DocumentInfo] = []
    printed: list[dict[str, object]] = []
    is_incomplete = False
    with display.progress() as progress, ExitStack() as on_interrupt:
        pool = ThreadPoolExecutor(_THREADS)
        on_interrupt.callback(pool.shutdown, cancel_futures=True)
        sending = pool.map(partial(_submit, action, status), labels)
        submissions = list(progress.track(sending, len(labels), description="Sending"))
        submissions += [
            _Submission.from_error(decode_os_name(name), "skipped", why)
            for name, why in skipped.items()
        ]
        waiting = progress.track(submissions, description="Waiting")
        for label, submission in zip([*labels.values(), *skipped], waiting, strict=True):
            outcomes.append(
                _wait_for(client, submission, args.timeout) if args.wait else submission
            )
            extraction = (
                client.extraction(submission.name)
                if isinstance(outcomes[-1], DocumentInfo)
                else None
            )
            is_incomplete |= bool(extraction and extraction.problems)
            if args.json:
                stages = {"extraction": extraction.model_dump(mode="json")} if extraction else {}
                printed.append(outcomes[-1].model_dump(mode="json") | stages)
            else:
                _show(label, outcomes[-1])
                results.show_extraction(extraction)
    if args.json:
        display.print_json(printed)
    elif len(outcomes) != 1:
        counts = Counter(outcome.status for outcome in outcomes).items()
        display.out.print(", ".join(f"{n:,} {name}" for name, n in counts) or "No documents.")
    return int(is_incomplete or any(outcome.error for outcome in outcomes))


def _submit(action: Action, status: str, name: str) -> _Submission:
    try:
        return _Submission(name=action(name) or name, status=status)
    except (LibraryError, OSError) as error:
        return _Submission.from_error(name, "skipped", error)


def _wait_for(
    client: Client, submission: _Submission, timeout: float
) -> _Submission | DocumentInfo:
    try:
        return submission if submission.error else client.wait(submission.name, timeout)
    except LibraryError as error:
        return _Submission.from_error(submission.name, "waiting", error)


def _show(label: str, outcome: _Submission | DocumentInfo) -> None:
    if isinstance(outcome, DocumentInfo):
        label, details = outcome.source.key, f"revision {outcome.revision}  {outcome.id}"
    else:
        details = outcome.name if outcome.name != decode_os_name(label) else ""
    display.show_status(outcome.status, label, details, outcome.error)
