import pytest
import torch

from teacher_student.networks.update_rules import SGD, Adam, Muon, RMSProp, Slot, clip_norm


def descend(rule, gradients):
    parameter = torch.zeros(gradients.shape[1:])
    moments = rule.start(parameter)
    for gradient in gradients:
        rule.step([Slot(parameter, gradient, moments)], 1e-3)
    return parameter


def descend_in_pytorch(kind, gradients, **options):
    parameter = torch.zeros(gradients.shape[1:], requires_grad=True)
    optimiser = kind([parameter], lr=1e-3, **options)
    for gradient in gradients:
        parameter.grad = gradient.clone()
        optimiser.step()
    return parameter.detach()


@pytest.mark.parametrize(("ours", "theirs"), [(Adam(1e-8), torch.optim.Adam), (SGD(), torch.optim.SGD)])
def test_adam_and_sgd_agree_with_pytorchs(ours, theirs):
    gradients = torch.randn(5, 4, 3, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        descend(ours, gradients), descend_in_pytorch(theirs, gradients), atol=1e-8, rtol=0
    )


@pytest.mark.parametrize(("most", "expected"), [(1, [0.6, 0.8]), (10, [3, 4])])
def test_clipping_scales_all_gradients_alike(most, expected):
    clip_norm(gradients := [torch.tensor([3.0]), torch.tensor([[4.0]])], most)
    assert [gradient.item() for gradient in gradients] == pytest.approx(expected)


def test_rmsprop_starts_at_one_and_has_epsilon_inside_the_root():
    result = descend(RMSProp(epsilon=0.1), torch.tensor([[2.0], [-1.0]]))
    assert result.item() == pytest.approx(1e-3 * (-2 / (1.03 + 0.1) ** 0.5 + 1 / (1.0297 + 0.1) ** 0.5))


@pytest.mark.parametrize("shape", [(8, 20), (20, 8), (8, 2, 3, 3)])
def test_muon_agrees_with_pytorchs(shape):
    gradients = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    options = {"weight_decay": 0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}
    expected = descend_in_pytorch(torch.optim.Muon, gradients.flatten(2), **options)
    result = descend(Muon(torch.float32), gradients).flatten(1)
    assert (result - expected).norm() < 0.05 * expected.norm()  # theirs is rounded to bfloat16
