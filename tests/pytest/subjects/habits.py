"""Tests as people write them. Each name says its outcome."""

import os
import subprocess
import sys
import unittest
import warnings

import pytest

RANK = int(os.environ["RANK"])


def note(what):
    with open(f"notes-{RANK}", "a") as notes:
        notes.write(what + " ")


@pytest.fixture(scope="session")
def whole():
    note("session")
    yield
    note("/session")


@pytest.fixture(scope="class")
def part(whole):
    note("class")
    yield
    note("/class")


class TestScopes:
    @pytest.mark.parametrize("text", ["a:b-c*", "a-b:c*", "two words", "é<&>"])
    def test_passed(self, part, text, world):
        assert world.all_gather(text) == [text] * world.size


def test_passed_with_an_option(whole, request, record_property, capfd):
    record_property("paint", request.config.getoption("--colour-of-paint"))
    subprocess.run([sys.executable, "-c", "print('child')"], check=True)
    assert capfd.readouterr().out == "child\n"
    warnings.warn("an old way", DeprecationWarning, stacklevel=1)


def test_passed_with_a_large_broadcast(world):
    assert world.broadcast(bytes([world.rank]) * 1000000, root=1) == b"\1" * 1000000


@pytest.mark.skipif(True, reason="not today")
def test_skipped():
    raise AssertionError


@pytest.mark.xfail
def test_passed_unexpectedly():
    pass


class Old(unittest.TestCase):
    def test_passed(self):
        self.assertEqual(1, 1)

    def test_skipped(self):
        self.skipTest("not today")

    @unittest.expectedFailure
    def test_skipped_as_expected(self):
        self.fail()


@pytest.mark.xfail(strict=True, reason="a known bug")
def test_skipped_as_one_rank_fails_as_expected():
    assert RANK != 0
