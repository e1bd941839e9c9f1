"""The Chromium on PATH, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("DOCFLOW_REQUIRE_BROWSER") else pytest.skip
        give_up("Chromium is not on PATH. Run scripts/install-system-packages --browser.")
    expect.set_options(timeout=60_000)  # A busy machine is not a failure.
    with sync_playwright() as playwright:
        # The pages are files, so the browser has no host to look up.
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser


@contextmanager
def without_errors(tab):
    """Fail if a page's script throws, or its policy refuses anything."""
    tab.clear_page_errors()
    tab.clear_console_messages()
    yield
    assert tab.page_errors() == []
    assert [message.text for message in tab.console_messages() if message.type == "error"] == []
