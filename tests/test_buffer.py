import torch
from helpers import numbered_targets
from hypothesis import given
from hypothesis import strategies as st

from teacher_student.buffers.recent import TargetBuffer


def contents(buffer):
    drawn = buffer.sample(2000, torch.Generator().manual_seed(0))
    assert torch.equal(drawn.inputs.views["x"][:, 0], drawn.weights)
    assert torch.equal(drawn.logits[:, 1], drawn.weights)
    return set(drawn.weights.int().tolist())


@given(st.integers(1, 12), st.integers(1, 3), st.lists(st.integers(1, 15), min_size=1, max_size=6))
def test_targets_expire_on_time(lifetime, environments, rollout_lengths):
    buffer, now = TargetBuffer(lifetime, environments), 0
    for length in rollout_lengths:
        buffer.add(numbered_targets(range(now * environments, (now + length) * environments)))
        now += length
        alive = {number for number in range(now * environments) if now - number // environments <= lifetime}
        assert contents(buffer) == alive


def test_a_restored_buffer_goes_on_expiring_in_order():
    buffer, restored = TargetBuffer(5, 1), TargetBuffer(5, 1)
    buffer.add(numbered_targets(range(7)))
    restored.set_state(buffer.get_state())
    restored.add(numbered_targets([7]))
    assert contents(restored) == {3, 4, 5, 6, 7}
