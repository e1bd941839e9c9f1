"""Cut a mailbox, as Gmail, Thunderbird and Apple Mail export one, into its messages.

The standard library's `mailbox` cuts at any line that starts with "From ", and drops that line.
List archives leave such lines of text unguarded.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from docflow.reading.detect import MAILBOX_MARK

# A line of text that would pass for the start of a message is stored behind one more `>`.
_GUARD = re.compile(rb"^>(?=>*From )", re.MULTILINE)


def messages(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        for is_mark, lines in groupby(file, lambda line: bool(MAILBOX_MARK.match(line))):
            if not is_mark and (data := b"".join(lines)).strip():
                yield _GUARD.sub(b"", data)
