import os
import random
import sys
import time

import pytest


def pytest_addoption(parser):
    parser.addoption("--colour-of-paint", default="white")
    parser.addoption("--numprocesses", type=int)  # as pytest-xdist


def pytest_sessionstart():
    if "SLOW_NATIVE_STACKS" in os.environ:
        sys.modules["muster._preloaded"].Preloaded.stacks = lambda _: time.sleep(1000)
    if os.environ.get("FAULT") == "early exit" and os.environ["RANK"] == "1":
        pytest.exit("the real cause", returncode=0)


def pytest_collection_modifyitems(items):
    if "SHUFFLE" in os.environ:
        random.shuffle(items)


def pytest_sessionfinish(session):
    if os.environ.get("FAULT") == "status":
        session.exitstatus = 1  # as a coverage plugin does
