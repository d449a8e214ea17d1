"""Ranks that meet over sockets of their own. FAULT says what rank 1 does in the second test."""

import ctypes
import os
import socket
import time
import unittest

import pytest

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
FAULT = os.environ.get("FAULT") if RANK == 1 else None
peers = []

if FAULT == "import":
    raise ImportError("the real cause")


def connect(address):
    while True:
        try:
            return socket.create_connection(address)
        except ConnectionRefusedError:
            time.sleep(0.01)


def meet():
    if RANK > 0:
        peers[0].send(b".")
    for peer in peers:
        if not peer.recv(1):
            raise ConnectionResetError("lost a peer")
    for peer in peers if RANK == 0 else []:
        peer.send(b".")


@pytest.fixture(scope="session", autouse=True)
def connections():
    address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    if RANK == 0:
        with socket.create_server(address) as server:
            peers.extend(server.accept()[0] for _ in range(SIZE - 1))
    else:
        peers.append(connect(address))


@pytest.fixture
def surroundings():
    assert FAULT != "set-up", "the real cause"
    yield
    meet()
    print("torn down")
    assert FAULT != "tear-down", "the real cause"


def the_real_cause():
    print("the last words")
    if FAULT == "crash":
        ctypes.string_at(0)
    if FAULT == "hang":
        time.sleep(1000)
    if FAULT == "hang with the lock":
        ctypes.PyDLL(None).sigwaitinfo((ctypes.c_char * 128)(), None)
    if FAULT == "leave":
        os._exit(0)
    if FAULT == "exit":
        pytest.exit("the real cause", returncode=0)
    if FAULT == "skip":
        pytest.skip("the real cause")
    if FAULT == "close":
        with peers[0]:
            raise ValueError("the real cause")
    assert FAULT != "assert", "the real cause"


def test_first():
    meet()


def test_second(surroundings):
    the_real_cause()
    if os.environ.get("FAULT") == "assert" and "SLOW_PEER" in os.environ and RANK == 2:
        time.sleep(3)
        raise ValueError("a second cause")
    meet()
    assert FAULT != "late", "the real cause"


def test_omits():
    if FAULT != "omit":
        meet()


class Old(unittest.TestCase):
    def tearDown(self):
        meet()

    def test_style(self):
        self.assertNotEqual(FAULT, "unittest", "the real cause")
        meet()
