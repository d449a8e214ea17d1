"""The pytest suite under the campaign. scenario.json has its tests, and the faults to inject."""

import atexit
import json
import os
import signal
import time

import pytest
from muster._world import world

with open("scenario.json") as file:
    SCENARIO = json.load(file)
SIGNALS = [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL, signal.SIGTERM, signal.SIGBUS]


def record(what, subject):
    with open(os.environ["CAMPAIGN_RECORD"], "a") as file:
        file.write(f"{what} {subject} {world.rank}\n")


def fault_of(subject):
    for fault in SCENARIO["faults"]:
        if fault["subject"] == subject and world.rank in fault["ranks"]:
            return fault
    return {"point": None, "kind": None}


def fire(fault):
    record("fired", fault["subject"])
    kind, detail = fault["kind"], fault["detail"]
    assert kind != "ASSERT", "injected"
    if kind == "signal":
        os.kill(os.getpid(), SIGNALS[detail % len(SIGNALS)])
    if kind == "exit":
        os._exit(1 + detail % 3 if fault["point"] == "exit" else detail % 3)
    if kind == "stop":
        os.kill(os.getpid(), signal.SIGSTOP)
    if kind in ("hang", "signal"):
        time.sleep(1000)
    if kind == "exception":
        raise [ValueError, RuntimeError, SystemExit][detail % 3]("injected")
    if kind == "skip":
        pytest.skip("injected")
    if kind in ("extra collective", "different collective"):
        world.gather_as("another", 0.5)
    if kind == "forked child" and os.fork() == 0:
        os._exit(1)
    if kind == "chdir":
        os.chdir("/")
    if kind == "bad bytes":
        os.write(1, b"\xff\x01")


def pass_by(point, subject, collective=None):
    fault = fault_of(subject)
    if fault["point"] == point:
        fire(fault)
        if fault["kind"] in ("missed collective", "different collective"):
            return
    if collective is not None:
        collective()


class Ending:
    def pytest_sessionfinish(self):
        pass_by("environment tear-down", "program")
        atexit.register(pass_by, "exit", "program")


@pytest.fixture(scope="session", autouse=True)
def ending(request):
    request.config.pluginmanager.register(Ending())


def case_of(test):
    name = test["name"]
    if fault_of(name)["kind"] == "listed test that some ranks lack":
        record("fired", name)
        return []
    return [pytest.param(name, id=name, marks=pytest.mark.muster(timeout=test["limit"]))]


@pytest.fixture
def surroundings(name, request):
    request.addfinalizer(lambda: pass_by("TearDown", name, world.barrier))
    pass_by("SetUp", name, lambda: world.broadcast(1, 0))


@pytest.mark.parametrize("name", [case for test in SCENARIO["tests"] for case in case_of(test)])
def test(surroundings, name):
    pass_by("before collectives", name, lambda: world.all_gather(world.rank))
    pass_by("between collectives", name, lambda: world.broadcast(1, world.size - 1))
    pass_by("after collectives", name)
    record("ran", name)
