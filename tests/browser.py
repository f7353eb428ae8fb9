"""What the tests of pages share."""

import os
import shutil

import pytest

CHROMIUM = os.environ.get("MNK_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, or its path in MNK_CHROMIUM")
# Whatever shows and reaches past the page's edge, outside a table that says that it scrolls.
STICKING_OUT = """[...document.querySelectorAll("td, th, svg, img, pre, p")].filter((part) =>
    part.checkVisibility() && part.getBoundingClientRect().right > innerWidth + 1
    && !part.closest(".table")?.previousElementSibling.checkVisibility()).map((part) => part.outerHTML.slice(0, 99))"""


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate(STICKING_OUT) == []
