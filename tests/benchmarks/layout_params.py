"""Double each of layout's thresholds in turn, and report whether a test or a golden file notices.

    python -m tests.benchmarks.layout_params [--pick 10 --seed 1] [NAME...]

A threshold that nothing notices needs a case in `tests/unit/layout`, or its rule can be deleted.
The exit status is 1 if there is one.
"""

import argparse
import random
import sys
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

from docflow.layout import params
from docflow.layout.tables import params as table_params
from tests.support.reading import CASES, read

TESTS = Path(__file__).parents[1]
LAYOUT_TESTS = [
    *sorted(TESTS.glob("unit/layout/test_*_thresholds.py")),
    *(TESTS / f"unit/reading/test_pdf_{name}.py" for name in ("headings", "order", "tables")),
]
GOLDEN_PDFS = sorted([*CASES.glob("*.pdf"), *TESTS.glob("golden/inputs/*.pdf")])
THRESHOLDS = {
    f"{name}.{field.name}": (group, field.name)
    for module in (params, table_params)
    for name, group in vars(module).items()
    if name.isupper() and is_dataclass(group)
    for field in fields(group)
}


@contextmanager
def doubled(name):
    group, field = THRESHOLDS[name]
    value = getattr(group, field)
    object.__setattr__(group, field, 2 * value)  # The groups are frozen.
    try:
        yield
    finally:
        object.__setattr__(group, field, value)


def read_golden_pdfs():
    """Read them in this process, since the golden test's worker would not see a doubled value."""
    return {file.name: read(file, strategy="fast").items for file in GOLDEN_PDFS}


class Doubling:
    """A pytest plugin that collects the tests once, and runs them for each threshold."""

    def __init__(self, names):
        self.names = names
        self.unnoticed = []
        self._has_failed = self._has_collection_errors = False

    def pytest_collectreport(self, report):
        self._has_collection_errors |= report.failed

    def pytest_report_teststatus(self):
        return "", "", ""  # Print no progress.

    def pytest_runtest_logreport(self, report):
        self._has_failed |= report.failed

    def pytest_runtestloop(self, session):
        self._require_passing(session)
        expected = read_golden_pdfs()
        for name in self.names:
            with doubled(name):
                witness = self._first_failure(session) or next(
                    (file for file, items in read_golden_pdfs().items() if items != expected[file]),
                    None,
                )
            self.unnoticed += [] if witness else [name]
            print(f"{name:46} {witness or 'NOT NOTICED'}", flush=True)
        self._require_passing(session)  # A test that cannot be run twice would notice anything.
        return True

    def _require_passing(self, session):
        if self._has_collection_errors or self._first_failure(session):
            pytest.exit("The tests fail with nothing doubled.", pytest.ExitCode.INTERRUPTED)

    def _first_failure(self, session):
        for test in session.items:
            self._has_failed = False
            test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
            if self._has_failed:
                return test.name
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as MARGINS.max_lines")
    parser.add_argument("--pick", type=int, help="try only this many, chosen at random")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = arguments.names or list(THRESHOLDS)
    if unknown := set(names) - THRESHOLDS.keys():
        parser.error(f"no such threshold: {', '.join(sorted(unknown))}")
    if arguments.pick:
        names = random.Random(arguments.seed).sample(names, min(arguments.pick, len(names)))
    plugin = Doubling(names)
    quiet = ["-s", "-p", "no:cacheprovider", "--no-header", "--no-summary", "--tb=no", "-qq"]
    status = pytest.main([*map(str, LAYOUT_TESTS), *quiet], [plugin])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(status)
    print(f"{len(names) - len(plugin.unnoticed)} of {len(names)} were noticed.")
    sys.exit(bool(plugin.unnoticed))


if __name__ == "__main__":
    main()
