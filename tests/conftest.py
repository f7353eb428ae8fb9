import gc
import itertools
import logging
import os
import pickle
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

import pipeline
from mnk.players import pool
from pipeline.config.compose import Composer
from tests.browser import CHROMIUM
from tests.helpers import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes would compile the project anew
gc.set_threshold(50_000)  # by default, collecting takes a tenth of the tests' time


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(logging.root, "handlers", logging.root.handlers[:])  # which Hydra's --info changes
    yield
    logging.root.setLevel(logging.WARNING)
    pool.close()


@pytest.fixture(autouse=True)
def assessing_without_ray(monkeypatch):
    """Commands in a process of their own still use it."""
    monkeypatch.setattr("pipeline.grading.runner.usable_cores", lambda: 1)


@pytest.fixture(autouse=True, scope="session")
def composing_the_defaults_once():
    """Hydra would spend a sixth of the tests' time on composing the same shipped files again."""
    compose, composed = Composer._files, {}

    def files(composer, overrides):
        request, words = composer.request, tuple(composer.hydra_words(overrides))
        is_usual = all(re.fullmatch(r"hydra\.(run|sweep)\.dir=\W?\w+\W?", word) for word in words)
        if request.config_dirs or not is_usual:
            return compose(composer, overrides)
        if words not in composed:
            keys, hydra = compose(composer, overrides)
            composed[words] = pickle.dumps((keys, hydra._get_root()))
        elif words not in composer._composed:
            keys, root = pickle.loads(composed[words])
            composer._composed[words] = keys, root.hydra
        return composer._composed[words]

    with mock.patch.object(Composer, "_files", files):
        yield


@pytest.fixture
def agents(tmp_path):
    """The sample agents, in the working folder."""
    shutil.copytree(DATA / "agents", tmp_path, dirs_exist_ok=True)


@pytest.fixture
def charts():
    """Asked for by the tests that look at charts. The rest build them, but skip turning them into pixels."""


@pytest.fixture(autouse=True)
def pixels_only_on_request(request, monkeypatch):
    if "charts" not in request.fixturenames:
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


@pytest.fixture
def run():
    """An inline run without exact odds, unless told otherwise, in the next of the folders run0, run1, ..."""
    numbers = itertools.count()
    return lambda *words: pipeline.run(["engine=inline", "exact=false", f"hydra.run.dir=run{next(numbers)}", *words])


@pytest.fixture
def browse():
    """Opens a file or an address, and fails the test if a script of the page does."""
    with sync_playwright() as driver:
        if firefox := os.environ.get("MNK_FIREFOX"):
            browser = driver.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            browser = driver.chromium.launch(executable_path=CHROMIUM)
        page, errors = browser.new_page(), []
        page.set_default_timeout(120_000)  # the first answer may wait for the compiler
        page.on("pageerror", lambda error: errors.append(error))

        def visit(place):
            page.goto(place if "://" in str(place) else Path(place).absolute().as_uri())
            return page

        yield visit
        browser.close()
    assert not errors
