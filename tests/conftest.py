import pytest
from hypothesis import settings

import teacher_student

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def catch_run(tmp_path_factory):
    """A trained run with a teacher that can act. Tests must not change it."""
    out = tmp_path_factory.mktemp("catch") / "run"
    return teacher_student.train("catch", teacher="full-state", out=out, progress=False)
