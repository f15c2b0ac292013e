"""Writes a student as an ONNX model, and checks that onnxruntime computes what it does."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from .. import distributions
from ..config import Config
from ..environment import MASK
from ..errors import InputError, needing
from ..memory.history import LAST_ACTION
from ..networks.scaling import Scaler
from ..policy import Policy

with needing("onnx", "Exporting to ONNX"):
    import onnxruntime
    import onnxscript  # noqa: F401

_TOLERANCE = 1e-3  # in probability


class _OneStep(nn.Module):
    """Takes the views, the mask and, with memory, the last action (−1 for none) and the memory."""

    def __init__(self, student: Policy) -> None:
        super().__init__()
        self.network, self._views, self._actions = student.network, student.views, student.spec.actions

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        network, views = self.network, dict(zip(self._views, inputs, strict=False))
        mask, *past = inputs[len(views) :]
        if not network.recurrence:
            return (self._probabilities(network.read_out(network.encode(views)), mask),)
        last_action, memory = past[0][:, None], past[1]
        features = network.encode(views | {LAST_ACTION: last_action == torch.arange(self._actions)})
        memory = network.recurrence.step(features, memory * (last_action >= 0))
        return self._probabilities(
            network.read_out(features, memory[:, : network.recurrence.size]), mask
        ), memory

    def _probabilities(self, outputs: Tensor, mask: Tensor) -> Tensor:
        return distributions.probabilities(outputs[:, : self._actions], mask)


def as_onnx(student: Policy, config: Config) -> bytes:
    step, example = _OneStep(student).eval(), _examples(student, rows=2)
    with _quietly(), torch.no_grad():
        program = torch.onnx.export(
            step,
            (list(example.values()),),
            input_names=list(example),
            output_names=["probabilities", "next_memory"][: 1 + student.remembers],
            dynamic_shapes=([{0: "batch"}] * len(example),),
            verbose=False,
        )
    assert program
    env = config.env.model_dump(exclude={"count", "workers"})
    program.model.metadata_props.update(env=json.dumps(env), spec=json.dumps(asdict(student.spec)))
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    model: bytes = program.model_proto.SerializeToString()
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for inputs in (_examples(student, rows=1), _examples(student, rows=16)):
        answers = session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})
        for theirs, ours in zip(answers, step(list(inputs.values())), strict=True):
            if not np.allclose(theirs, ours.detach().numpy(), atol=_TOLERANCE):
                raise InputError(
                    "onnxruntime does not compute what this student does, so it is not exported."
                )
    return model


def _examples(student: Policy, rows: int) -> dict[str, Tensor]:
    """Random inputs, of the sizes that it met in training."""
    generator, actions = torch.Generator().manual_seed(rows), student.spec.actions
    views = {}
    for (name, view), scaler in zip(student.spec.views.items(), student.network.scalers, strict=False):
        assert isinstance(scaler, Scaler)
        drawn = scaler.mean + torch.randn(rows, *view.shape, generator=generator) / scaler.gain
        views[name] = (drawn.clamp(0, 255) if view.dtype == "uint8" else drawn).to(getattr(torch, view.dtype))
    last_action = torch.arange(rows) % (actions + 1) - 1
    others = {MASK: (last_action[:, None] != torch.arange(actions)) | (actions == 1)}
    if recurrence := student.network.recurrence:
        others |= {
            "last_action": last_action,
            "memory": torch.rand(rows, recurrence.state_size, generator=generator),
        }
    taken = {*others, "probabilities", "next_memory"}
    return {f"view_{name}" if name in taken else name: view for name, view in views.items()} | others


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and of packages that are not needed."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
