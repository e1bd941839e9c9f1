"""Cut a mailbox, as Gmail, Thunderbird and Apple Mail export one, into its messages."""

import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

# A line of text that would pass for the start of a message is stored behind one more `>`.
_GUARD = re.compile(rb"^>(?=>*From )", re.MULTILINE)


def messages(path: Path) -> Iterator[bytes]:
    with closing(mailbox.mbox(path, create=False)) as box:
        for key in box.iterkeys():
            yield _GUARD.sub(b"", box.get_bytes(key))
