"""Headless Chromium for tests: `with opened(html) as page`, then the checks below."""

import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

PHONE, DESKTOP = 375, 1280


@contextmanager
def opened(html, width=DESKTOP):
    """A page showing the HTML. Leaving the block fails on any console error or request."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable) as browser,
    ):
        page = browser.new_page(viewport={"width": width, "height": 800})
        faults = []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: faults.append(f"request for {request.url}"))
        page.route("**/*", lambda route: route.abort())
        page.set_content(html)
        yield page
        assert not faults, faults


def sideways_overflow(page, width=PHONE):
    """By how many pixels the page is wider than a window of this width."""
    page.set_viewport_size({"width": width, "height": 800})
    return page.evaluate(
        "document.documentElement.scrollWidth - document.documentElement.clientWidth"
    )


def serious_accessibility_faults(page):
    """What axe-core rates serious or critical, with the first element at fault."""
    return [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
