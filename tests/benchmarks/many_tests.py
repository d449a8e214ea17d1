"""TESTS tests of each kind, for pytest_cost.sh."""

import os
import socket

import pytest

many = pytest.mark.parametrize("value", range(int(os.environ["TESTS"])))


@many
def test_empty(value: int) -> None:
    assert value >= 0


def check_all_reduce(value: int) -> None:
    import torch
    import torch.distributed as dist

    if not dist.is_initialized():
        dist.init_process_group("nccl")
    total = torch.full((256,), value, device="cuda")
    dist.all_reduce(total)
    assert total.eq(value * dist.get_world_size()).all()


def spawned(rank: int, port: int, value: int) -> None:
    import torch.distributed as dist

    os.environ.update(RANK=str(rank), WORLD_SIZE="4", MASTER_ADDR="127.0.0.1")
    os.environ.update(MASTER_PORT=str(port), NCCL_HOSTID=str(rank))
    os.environ.update(NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    check_all_reduce(value)
    dist.destroy_process_group()


class TestNccl:
    __test__ = os.environ.get("CUDA_VISIBLE_DEVICES") != ""

    @many
    def test_in_ranks(self, value: int) -> None:
        check_all_reduce(value)

    @many
    def test_spawns(self, value: int) -> None:
        import torch.multiprocessing

        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        torch.multiprocessing.spawn(spawned, (port, value), nprocs=4)
