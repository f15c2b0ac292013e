import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from teacher_student import InputError, hardware
from teacher_student.environment import EnvSpec, ViewSpec
from teacher_student.networks import Network, NetworkSettings
from teacher_student.networks.scaling import Scaler, Standardiser

FRAMES = {"pixels": ViewSpec((84, 84, 4), "uint8")}
CPU = torch.device("cpu")


def build(views=FRAMES, seed=0, **settings):
    return Network(NetworkSettings(**{"device": "cpu"} | settings), EnvSpec(views, 6), outputs=7, seed=seed)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("thesis", 4_112 + 8_224 + 2_593 * 256 + 257 * 7),
        ("nature", 8_224 + 32_832 + 36_928 + 3_137 * 512 + 513 * 7),
        ("residual", 9_872 + 41_632 + 46_240 + 3_873 * 256 + 257 * 7),
        ("mlp", 28_225 * 128 + 129 * 128 + 129 * 7),
    ],
)
def test_networks_have_their_published_sizes(name, parameters):
    network = build(network=name, layer_norm=False)
    assert sum(parameter.numel() for parameter in network.parameters()) == parameters
    outputs = network({"pixels": torch.zeros(2, 84, 84, 4, dtype=torch.uint8)})
    assert (outputs.shape, outputs.dtype) == ((2, 7), torch.float32)


@pytest.mark.parametrize("name", ["thesis", "nature", "residual"])
@pytest.mark.parametrize("side", [40, 44, 50, 80, 84])
def test_every_pixel_reaches_the_output(name, side):
    network = build({"pixels": ViewSpec((side, side + 3, 1), "float32")}, network=name, precision="float32")
    images = torch.randn(
        16, side, side + 3, 1, generator=torch.Generator().manual_seed(0), requires_grad=True
    )
    network({"pixels": images}).square().sum().backward()
    assert (images.grad.abs().sum(0) > 0).all()


@pytest.mark.parametrize(("name", "shape"), [("thesis", (128,)), ("nature", (20, 20, 1))])
def test_a_convolutional_network_needs_an_image_that_fits(name, shape):
    with pytest.raises(InputError, match="needs images"):
        build({"view": ViewSpec(shape, "uint8")}, network=name)


def test_the_seed_decides_the_weights_and_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    first, again, other = (build(seed=seed).head.weight for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


@given(st.lists(st.lists(st.integers(-100, 100), min_size=1, max_size=9), min_size=1, max_size=5))
def test_running_moments_equal_numpys(batches):
    scaler = Scaler(ViewSpec((1,), "float32"))
    for batch in batches:
        scaler.observe(torch.tensor(batch)[:, None])
    seen = np.concatenate(batches)
    assert [scaler.mean.item(), scaler.variance.item()] == pytest.approx(
        [seen.mean(), seen.var()], 1e-4, 1e-3
    )


def test_scaling_leaves_its_input_alone():
    scaler, view = Scaler(ViewSpec((1,), "float32")), torch.tensor([[1.0], [5.0]])
    scaler.observe(view)
    assert scaler(view).tolist() == [[-1], [1]]
    assert view.tolist() == [[1], [5]]


def test_black_frames_can_be_left_out_of_the_scaling():
    frames = torch.arange(1, 9, dtype=torch.uint8).view(2, 2, 2, 1)
    flickering = torch.cat([frames, 0 * frames])
    plain, skipping = (Scaler(ViewSpec((2, 2, 1), "uint8"), skip_blanks=skip) for skip in (False, True))
    plain.observe(frames)
    skipping.observe(flickering)
    skipping.observe(0 * frames)
    assert torch.equal(skipping(flickering), torch.cat([plain(frames), 0 * frames]))


def test_advantages_are_divided_by_the_spread_of_recent_batches():
    alone, recent = Standardiser(1), Standardiser(10)
    assert alone(torch.tensor([3.0])).tolist() == [0]
    assert alone(torch.tensor([1.0, 5.0])).tolist() == [-1, 1]
    assert recent(torch.tensor([-1.0, 1.0])).tolist() == [-1, 1]
    assert recent(torch.tensor([-7.0, 7.0])).tolist() == pytest.approx([-1.4, 1.4])


def test_unstandardised_inputs_are_passed_on_whole():
    assert Scaler(ViewSpec((1,), "float32"), standardise=False)(torch.tensor([[500.0]])).item() == 500
    assert (
        Scaler(ViewSpec((1,), "uint8"), standardise=False)(torch.tensor([[255]], dtype=torch.uint8)).item()
        == 1
    )


@pytest.mark.parametrize(
    ("gpus", "mps", "chosen"), [(2, True, "cuda:0"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps_then_the_cpu(gpus, mps, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert hardware.choose_device("auto") == torch.device(chosen)
    with pytest.raises(InputError, match="'cuda:2' is not available"):
        hardware.choose_device("cuda:2")


def test_bfloat16_is_used_only_where_it_is_native(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert hardware.use_bfloat16("auto", CPU, convolutional=True)
    assert not hardware.use_bfloat16("float32", CPU, convolutional=True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": False, "avx2": True})
    assert not hardware.use_bfloat16("auto", CPU, convolutional=True)
    with pytest.raises(InputError, match="no native bfloat16"):
        hardware.use_bfloat16("bfloat16", CPU, convolutional=True)
