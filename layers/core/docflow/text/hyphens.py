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
    "|associated|purpose|sized|user|house|century|in|up|off"
)
_PREFIX = re.compile("un|in|inter|pre|re|de|cor|multi|mid|down|up|care|with|there|where|here|ware")
"""What makes one word with a tail: unrelated, predefined."""
_LINK = re.compile("of|to|the|and|or|in|on|by|for|a")
"""The small words within a longer compound: out-of-pocket, up-to-date."""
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
    is_capitals = " " in before and before[-len(token) - 8 :].isupper()
    if head[-1].isupper() and not is_capitals:  # An acronym or a symbol is not broken.
        return "-"
    head, tail = head.lower(), tail.lower()
    is_whole = _LINK.fullmatch(head) or _COMPOUND_TAIL.fullmatch(head)
    # A long chain, such as an address or a chemical's name, is broken at its own hyphens.
    if token.count("-") > 1 or (
        "-" in token and (is_whole or not token.replace("-", "").isalpha())
    ):
        return "-"
    is_linked = _LINK.fullmatch(tail) and after[len(tail) :].startswith("-")
    return "-" if is_linked or _is_compound(head, tail) else ""


def _is_compound(head: str, tail: str) -> bool:
    """Whether English writes these two words with a hyphen, by its commonest patterns."""
    if _COMPOUND_HEAD.fullmatch(head):
        return not _SUFFIX.fullmatch(tail)
    return bool(_COMPOUND_TAIL.fullmatch(tail)) and not _PREFIX.fullmatch(head)
