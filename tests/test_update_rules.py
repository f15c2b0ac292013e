import pytest
import torch

from teacher_student.update_rules import Muon, RMSProp


def descend(rule, parameter, gradients):
    for gradient in gradients:
        parameter.grad = gradient.clone()
        rule.step()
    return parameter.detach()


def test_rmsprop_starts_at_one_and_has_epsilon_inside_the_root():
    parameter = torch.zeros(1, requires_grad=True)
    result = descend(RMSProp([parameter], epsilon=0.1), parameter, torch.tensor([[2.0], [-1.0]]))
    assert result.item() == pytest.approx(1e-3 * (-2 / (1.03 + 0.1) ** 0.5 + 1 / (1.0297 + 0.1) ** 0.5))


@pytest.mark.parametrize("shape", [(8, 20), (20, 8), (8, 2, 3, 3)])
def test_muon_agrees_with_pytorchs(shape):
    gradients = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    ours = torch.zeros(shape, requires_grad=True)
    theirs = torch.zeros(shape).flatten(1).requires_grad_()
    reference = torch.optim.Muon([theirs], weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    expected = descend(reference, theirs, gradients.flatten(2))
    result = descend(Muon([ours], torch.float32), ours, gradients).flatten(1)
    assert (result - expected).norm() < 0.05 * expected.norm()  # theirs is rounded to bfloat16
