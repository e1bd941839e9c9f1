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
from docflow.model.text import from_os

Action = Callable[[str], str | None]
"""Takes a name, and may give another by which to wait for the document."""

_AT_ONCE = 8


class _Asked(FrozenModel):
    name: str
    status: str
    error: Problem | None = None

    @classmethod
    def in_vain(cls, name: str, status: str, error: Exception | str) -> "_Asked":
        return cls(name=name, status=status, error=Problem(code="not-done", message=str(error)))


def ask_each(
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
    outcomes: list[_Asked | DocumentInfo] = []
    printed: list[dict[str, object]] = []
    is_incomplete = False
    with display.progress() as progress, ExitStack() as on_interrupt:
        pool = ThreadPoolExecutor(_AT_ONCE)
        on_interrupt.callback(pool.shutdown, cancel_futures=True)
        sending = pool.map(partial(_ask, action, status), labels)
        answers = list(progress.track(sending, len(labels), description="Sending"))
        answers += [_Asked.in_vain(from_os(name), "skipped", why) for name, why in skipped.items()]
        waiting = progress.track(answers, description="Waiting")
        for label, asked in zip([*labels.values(), *skipped], waiting, strict=True):
            outcomes.append(_awaited(client, asked, args.timeout) if args.wait else asked)
            made = client.extraction(asked.name) if isinstance(outcomes[-1], DocumentInfo) else None
            is_incomplete |= bool(made and made.problems)
            if args.json:
                stages = {"extraction": made.model_dump(mode="json")} if made else {}
                printed.append(outcomes[-1].model_dump(mode="json") | stages)
            else:
                _show(label, outcomes[-1])
                results.show_extraction(made)
    if args.json:
        display.print_json(printed)
    elif len(outcomes) != 1:
        counts = Counter(outcome.status for outcome in outcomes).items()
        display.out.print(", ".join(f"{n:,} {name}" for name, n in counts) or "No documents.")
    return int(is_incomplete or any(outcome.error for outcome in outcomes))


def _ask(action: Action, status: str, name: str) -> _Asked:
    try:
        return _Asked(name=action(name) or name, status=status)
    except (LibraryError, OSError) as error:
        return _Asked.in_vain(name, "skipped", error)


def _awaited(client: Client, asked: _Asked, timeout: float) -> _Asked | DocumentInfo:
    try:
        return asked if asked.error else client.wait(asked.name, timeout)
    except LibraryError as error:
        return _Asked.in_vain(asked.name, "waiting", error)


def _show(label: str, outcome: _Asked | DocumentInfo) -> None:
    if isinstance(outcome, DocumentInfo):
        label, details = outcome.source.key, f"revision {outcome.revision}  {outcome.id}"
    else:
        details = outcome.name if outcome.name != from_os(label) else ""
    display.show_status(outcome.status, label, details, outcome.error)
