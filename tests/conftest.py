import os
import signal
from functools import cache

import pytest
from hypothesis import settings

import teacher_student

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads: each core runs tests of its own
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--hands", type=int, default=1000, help="hands of each game to check against other engines"
    )


@pytest.fixture
def hands(request):
    return request.config.getoption("--hands")


@pytest.fixture(scope="session")
def train_briefly(tmp_path_factory):
    """Gives a short run of any poker game, trained once. Tests must not change it."""

    @cache
    def train(id, steps=2048):
        out = tmp_path_factory.mktemp("poker") / "run"
        return teacher_student.train("leduc", {"env.id": id}, steps=steps, out=out, progress=False)

    return train


@pytest.fixture(scope="session")
def catch_run(tmp_path_factory):
    """A trained run with a teacher that can act. Tests must not change it."""
    out = tmp_path_factory.mktemp("catch") / "run"
    return teacher_student.train("catch", teacher="full-state", out=out, progress=False)


@pytest.fixture(scope="session")
def maze_run(tmp_path_factory):
    """A trained student with memory. Tests must not change it."""
    out, short = tmp_path_factory.mktemp("maze") / "run", {"env.arguments.length": 3}
    return teacher_student.train("t-maze", short, steps=16_000, out=out, progress=False)
