import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import metrics, same_state, set_up, train
from teacher_student.envs.poker.rules import KUHN, LEDUC
from teacher_student.envs.poker.tree import build_tree

import teacher_student
from teacher_student import InputError
from teacher_student.game_tree import back_up, exploitability, reaches
from teacher_student.hands import HandCollector
from teacher_student.loop import Loop
from teacher_student.teachers import Classroom
from teacher_student.teachers.action_critic import ActionCritic, ActionCriticSettings
from teacher_student.teachers.clairvoyant import open_hand_policy


def score(tmp_path, *source, **options):
    run = teacher_student.train(*source, out=tmp_path, progress=False, **options)
    return teacher_student.evaluate(run, episodes=2)


@pytest.mark.parametrize(
    ("teacher", "overrides", "bound"),
    [
        ("regret", {}, 0.015),
        ("regret", {"teacher.view": []}, 0.02),
        ("regret", {"teacher.regrets.kind": "network", "teacher.critic.kind": "network"}, 0.06),
        ("mirror-descent", {}, 0.2),
    ],
)
def test_kuhn_is_learned_from_played_hands(teacher, overrides, bound, tmp_path):
    result = score(tmp_path, "kuhn", {"env.count": 256, **overrides}, teacher=teacher, steps=80_000)
    assert result.exploitability < bound  # uniform play has 0.458
    assert result.hands == result.env_steps == 80_000


@pytest.mark.slow
def test_policy_gradient_circles_the_equilibrium_of_kuhn(tmp_path):
    """Where on the circle it ends depends on rounding, so its whole second half is judged."""
    rows = metrics(train(tmp_path, "kuhn", {"env.count": 256}, teacher="policy-gradient", steps=500_000))
    late = [float(row["exploitability"]) for row in rows[len(rows) // 2 :]]
    assert min(late) < 0.1
    assert sum(late) / len(late) < 0.25  # uniform play has 0.458


@pytest.mark.parametrize(("id", "value"), [("kuhn", -1 / 18), ("leduc", -0.085606)])
def test_cfr_finds_the_value_of_the_game(id, value):
    *_, teacher = set_up(id, teacher="cfr")
    for _ in range(600):
        teacher.plan(10**6)
    tree, policy = build_tree({"kuhn": KUHN, "leduc": LEDUC}[id]), teacher.average_policy()
    assert exploitability(tree, policy) < 0.002
    assert back_up(tree, lambda node, _: policy[node]) == pytest.approx(value, abs=5e-4)


def test_cfr_plays_no_hands_and_keeps_to_its_steps(tmp_path):
    result = score(tmp_path, "kuhn", teacher="cfr", steps=6010)
    assert (result.hands, result.env_steps) == (0, 6000)  # 6 deals × 5 endings in a walk
    assert result.exploitability < 0.01


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("limit-holdem", {"teacher": "cfr"}, "walks the whole game tree"),
        ("limit-holdem", {"teacher": "clairvoyant"}, "walks the whole game tree"),
        ("leduc", {"teacher": "cfr", "steps": 100}, "One walk"),
        ("catch", {"teacher": "regret"}, "two-player poker"),
    ],
)
def test_a_teacher_refuses_what_it_cannot_do(source, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        teacher_student.train(source, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_copy_of_the_clairvoyant_player_has_its_known_exploitability():
    tree = build_tree(LEDUC)
    seeing = open_hand_policy(tree, ["state"])

    def copy(played):
        """The teacher's mean over the hidden card in this policy's games; uniform where they never go."""
        totals = tree.alike @ (np.prod(reaches(tree, played), 0)[..., None] * seeing) + 1e-15 * tree.legal
        return totals / totals.sum(-1, keepdims=True)

    student = copy(seeing)
    assert exploitability(tree, student) == pytest.approx(2.445, abs=0.001)
    for _ in range(50):
        student = copy(student)
    assert exploitability(tree, student) == pytest.approx(0.998, abs=0.001)


def test_the_clairvoyant_teacher_never_loses_a_hand_it_could_not_have_saved(tmp_path):
    run = teacher_student.train("kuhn", teacher="clairvoyant", steps=20_000, out=tmp_path, progress=False)
    assert teacher_student.evaluate(run, role="teacher", against="always-raise").return_mean == 0.5
    assert teacher_student.evaluate(run, episodes=2).exploitability > 0.1


@pytest.mark.parametrize("views", [[], ["opponent"]])
@pytest.mark.parametrize(("trace", "correction"), [(0, 0), (1, 1)])
def test_the_critics_mean_advantages_are_the_exact_ones(views, trace, correction):
    config, env, student, _ = set_up("kuhn", {"env.count": 20_000})
    settings = ActionCriticSettings(trace=trace, correction=correction)
    critic = ActionCritic(settings, Classroom(env.spec, student.policy, config.env, 1, 0), views, 1.0)
    collector, tree = HandCollector(env, 0), build_tree(KUHN)
    for _ in range(5):
        rollout, _ = collector.collect(env.count, [(student.policy, env.count), (student.policy, 0)])
        policy = student.policy.logits(rollout.observations).softmax(-1)
        advantages, _ = critic.appraise(rollout, policy, None, 0)

    policy, values = tree.policy_of(student.policy), {}
    back_up(tree, lambda node, action_values: (values.update({node: action_values}), policy[node])[1])
    values = np.stack([values[node] for node in range(len(values))])
    exact = tree.alike @ ((values - (policy * values).sum(-1, keepdims=True)) * tree.legal) / 2
    views = tree.observations.views["observation"]
    for view, expected in zip(views, exact.reshape(-1, 3), strict=True):
        rows = (rollout.observations.views["observation"] == torch.from_numpy(view)).all(1)
        assert advantages[rows].mean(0).tolist() == pytest.approx(expected, abs=0.12)


@pytest.mark.parametrize(
    ("preset", "name"),
    [("leduc", "regret"), ("leduc-neural", "regret"), ("leduc", "mirror-descent"), ("leduc", "cfr")],
)
def test_restored_roles_go_on_exactly_as_the_originals(preset, name):
    overrides = {"env.count": 64, "teacher.name": name}
    config, env, *originals = set_up(preset, overrides)
    _, _, *restored = set_up(preset, overrides, seed=1)
    for _ in zip(range(3), Loop(config, env, *originals), strict=False):
        pass
    for original, role in zip(originals, restored, strict=True):
        state = {key: tensor.contiguous() for key, tensor in original.get_state().items()}
        role.set_state(safetensors.torch.load(safetensors.torch.save(state)))
    for roles in (originals, restored):
        next(Loop(config, env, *roles))
    for original, role in zip(originals, restored, strict=True):
        assert same_state(original.get_state(), role.get_state())


@pytest.mark.parametrize(
    "name", ["regret", "mirror-descent", "clairvoyant", "policy-gradient", "full-state", "cfr"]
)
def test_no_teacher_hands_over_the_other_hand(name):
    config, env, student, teacher = set_up("leduc", {"env.count": 64}, teacher=name)
    given = []
    student.learn = lambda targets, *_: given.append(targets) or {}
    next(Loop(config, env, student, teacher))
    assert list(given[0].inputs.views) == ["observation"]


@pytest.mark.parametrize("name", ["regret", "mirror-descent", "policy-gradient"])
def test_one_hand_at_a_time_is_enough_to_run(name, tmp_path):
    run = teacher_student.train("limit-holdem", {"env.count": 1}, teacher=name, steps=60, out=tmp_path)
    assert run.hands == 60
