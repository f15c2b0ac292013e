"""The student on another device. The CUDA tests skip without a GPU: benchmarks/gpu.py runs them."""

from copy import deepcopy

import pytest
import torch
from helpers import collect, set_up, train

import teacher_student
from teacher_student import networks

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
REUSING = {"student.reuse": 2, "student.lifetime": 50}


def learned(overrides):
    """The student after four rollouts' updates on targets from the CPU, and its last measurements."""
    _, env, player, teacher = set_up("catch", {"teacher.critic.device": "cpu", "student.device": "cpu"})
    student = set_up("catch", REUSING | overrides)[2]
    for steps in (0, 4000, 8000, 12_000):
        measured = student.learn(teacher.teach(collect(env, player.policy, 16), steps), steps)
    return student, measured


@pytest.mark.parametrize("optimiser", ["muon", "rmsprop"])
def test_learning_stays_on_the_device_and_never_waits_for_it(optimiser, monkeypatch):
    """PyTorch's meta device holds no numbers, so reading one back fails, as does mixing in the CPU's."""
    real = networks.choose_device
    monkeypatch.setattr(
        networks, "choose_device", lambda name: torch.device(name) if name == "meta" else real(name)
    )
    student, measured = learned({"student.device": "meta", "student.optimiser": optimiser})
    assert {mean.device.type for mean in measured.values()} == {"meta"}
    on_cpu = {key for key, tensor in student.get_state().items() if tensor.is_cpu}
    assert on_cpu == {"optimiser.generator", "buffer.added"}


@needs_cuda
@pytest.mark.parametrize("optimiser", ["sgd", "adam", "rmsprop", "muon"])
@pytest.mark.parametrize("graphs", [False, True])
def test_learning_on_cuda_agrees_with_the_cpu(optimiser, graphs, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)  # which rounds to 10 bits
    plain = {"student.precision": "float32", "student.optimiser": optimiser, "student.epsilon": 1e-4}
    expected, figures = learned(plain | {"student.device": "cpu"})
    student, measured = learned(plain | {"student.device": "cuda", "student.cuda_graphs": graphs})
    weights = (each.policy.network.state_dict() for each in (student, expected))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-3, check_device=False)
    torch.testing.assert_close(measured, figures, atol=1e-3, rtol=0.02, check_device=False)


@needs_cuda
def test_a_replayed_prediction_follows_the_inputs_and_the_weights_of_its_own_network():
    _, env, student, _ = set_up("catch", {"student.device": "cuda"})
    network = student.policy.network
    for turn in range(10):
        views = collect(env, student.policy, 2 + turn % 2).decisions().views
        network.head.bias.data += 1
        torch.testing.assert_close(network.infer(views), network(views).cpu())
    copy = deepcopy(network)
    network.head.bias.data += 1
    torch.testing.assert_close(copy.infer(views) + 1, network.infer(views))


@needs_cuda
def test_an_update_on_cuda_does_not_synchronise():
    _, env, student, teacher = set_up("catch", REUSING | {"student.device": "cuda"})
    targets = teacher.teach(collect(env, student.policy, 16), 0)
    for _ in range(4):  # recording a graph does synchronise
        student.learn(targets, 0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        measured = student.learn(targets, 0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert measured["policy_loss"].isfinite()


@needs_cuda
@pytest.mark.parametrize("teacher_device", ["cpu", "cuda"])
def test_a_cuda_run_resumes_there_and_on_the_cpu(teacher_device, tmp_path):
    devices = {"student.device": "cuda", "teacher.critic.device": teacher_device}
    run = train(tmp_path, "catch", devices, teacher="q-learning", steps=10_240)
    teacher_student.resume(run, steps=30_720, progress=False)
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.8
    assert teacher_student.resume(run, steps=31_744, device="cpu", progress=False).env_steps == 31_744
    assert teacher_student.load(run, "cpu").network.head.weight.is_cpu
