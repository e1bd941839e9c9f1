"""Resolve the addresses of a page's links, as far as the page says where it is from."""

import re
from itertools import chain
from urllib.parse import urljoin

from docflow.reading.web import dom

_IGNORED_IN_URL = re.compile("[\0-\x1f]")
_OWN_ADDRESSES = (
    ("link", "link[rel~=canonical i][href]", "href"),
    ("meta", "meta[property='og:url'][content]", "content"),
)
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(https?://\S+)")


def base_address(page: dom.Page, location: str) -> str:
    """Return the address that relative ones start from, or "" if none on the web is known.

    `location` is where the page was found, if the file that holds it says.
    """
    saved_from = found[1] if (found := _SAVED_FROM.search(page.source, 0, 4096)) else ""
    stated = (resolve(_attribute(page, *place), "") for place in _OWN_ADDRESSES)
    own = next(filter(is_on_web, chain([location, saved_from], stated)), "")
    base = resolve(_attribute(page, "base", "base[href]", "href"), own) or own
    return base if is_on_web(base) else ""


def resolve(href: str, base: str) -> str:
    """Return a link's address in full. One to a place in the same page stays as it is."""
    href = _IGNORED_IN_URL.sub("", href).strip()
    if not href or href[0] == "#" or is_on_web(href):
        return href
    if not base:
        return f"https:{href}" if href.startswith("//") else href
    try:
        return urljoin(base, href)
    except ValueError:
        return href


def is_on_web(address: str) -> bool:
    """Whether the address is a whole one, of `http` or `https`."""
    return address[:8].lower().startswith(("http://", "https://"))


def _attribute(page: dom.Page, tag: str, selector: str, name: str) -> str:
    node = page.root.css_first(selector) if tag in page.tags else None
    return (node.attrs.get(name) or "") if node else ""
