"""Tell a hyphen that only breaks a word at a line's end from one that belongs to the text."""

import re

_COMPOUND_HEAD = re.compile(
    "self|well|half|non|all|cross|quasi|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|one"
    "|two|three|four|five|six|seven|eight|nine|first|second|third|short|long|high|low|full|part"
    "|small|large|real|user|cost|follow|decision|e|x"
)
_COMPOUND_TAIL = re.compile(
    "term|based|related|free|years?|level|scale|specific|oriented|driven|known|defined|dependent"
    "|friendly|quality|cost|effective|party|owned|hour|week|month|minute|induced|mediated"
    "|associated|purpose|sized"
)
_PREFIX = re.compile("un|in|inter|pre|re|de|cor|multi|mid|down|up|care")
"""What makes one word with a tail: unrelated, predefined."""
_SUFFIX = re.compile(
    r"(?:i[sz]|it|ish|less|ness|ment|teen|fold|ful|light|land|hood|sense|ner|ar|ial|i[ct]|age)\w*"
    r"|e[rdns]\w{0,3}|ings?|ly|ty|ways?|self|cuts?|falls?|comings?|hand|overs?|ow\w*|ie\w*"
)
"""What makes one word with a head: selfish, shortage, highlight."""
_SUSPENDED = re.compile(
    r"(?:and|or|to|nor|and/or|through|vs\.?|versus) (?:\S+ )?\w+-(?:\w|$)"
    r"|(?:und|oder|bzw\.|sowie|och|eller|og) "
)
"""What follows a hyphen that stands for a shared ending, as in "short- and long-term"."""
_LAST_WORD, _FIRST_WORD = re.compile(r"[^\W\d_]*$"), re.compile(r"[^\W\d_]*")


def join_at_hyphen(before: str, after: str, context: str) -> str:
    """Return what stands between `before`, which ended a line with a hyphen, and `after`.

    That is nothing, a hyphen, or a hyphen and a space. `context` is other text of the document.
    """
    token = before[before.rfind(" ") + 1 :]
    head, tail = _LAST_WORD.search(token)[0], _FIRST_WORD.match(after)[0]  # type: ignore[index]
    if _SUSPENDED.match(after) and (head + tail) not in context:
        return "- "
    if not head or not (tail.islower() or (head + tail).isupper()):
        return "-"
    if f"{head}-{tail}" in context:
        return "-"
    if head + tail in context:
        return ""
    # An acronym or a symbol is not broken, and nor is a word that has a hyphen already.
    return "-" if head[-1].isupper() or "-" in token or _is_compound(head.lower(), tail) else ""


def _is_compound(head: str, tail: str) -> bool:
    """Whether English writes these two words with a hyphen, by its commonest patterns."""
    if _COMPOUND_HEAD.fullmatch(head):
        return not _SUFFIX.fullmatch(tail)
    return bool(_COMPOUND_TAIL.fullmatch(tail)) and not _PREFIX.fullmatch(head)
