"""Recurrent networks: what they remember, for whom, and the sequences that they learn from."""

from operator import itemgetter

import numpy as np
import pytest
import torch
from helpers import reset_all, set_up
from hypothesis import given
from hypothesis import strategies as st

import teacher_student
from teacher_student import InputError, distributions, load_config
from teacher_student.hands import HandCollector
from teacher_student.loop import Loop
from teacher_student.memory.hints import Hints
from teacher_student.memory.history import LAST_ACTION, PLACE, PLACES, History
from teacher_student.memory.recurrence import Recurrence, Sequences, sequence_starts
from teacher_student.rollout import Collector

BOTH_CELLS = pytest.mark.parametrize("cell", ["gru", "lstm"])
GAME = {"env": {"id": "pettingzoo:classic/tictactoe-v3", "count": 3}}
SHORT_MAZE = {"env.arguments.length": 3, "env.count": 4}


def opinionated(source, overrides=None, **options):
    """The parts of a run, with a student whose logits are far from uniform."""
    config, env, student, teacher = set_up(source, overrides, **options)
    with torch.no_grad():
        student.policy.network.head.weight.mul_(100)
    return config, env, student, teacher


def chances(policy, rollout):
    return distributions.log_probability(policy.logits(rollout.decisions()), rollout.actions)


@BOTH_CELLS
@given(lengths=st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_sequences_end_to_end_equal_torchs_layer_on_each_alone(cell, lengths):
    layer, generator = Recurrence(cell, 3, 5), torch.Generator().manual_seed(0)
    inputs = torch.randn(sum(lengths), 3, generator=generator, requires_grad=True)
    states = torch.randn(sum(lengths), layer.state_size, generator=generator)
    starts = torch.cat([torch.arange(length) == 0 for length in lengths])
    alone = torch.cat(
        [
            layer.cell(part, first[None] if cell == "gru" else first[None].chunk(2, 1))[0]
            for part, first in zip(inputs.split(lengths), states[starts], strict=True)
        ]
    )
    together = layer(inputs, states, starts)
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), inputs) for each in (together, alone)))
    torch.testing.assert_close(layer.step(inputs, states)[starts, :5], alone[starts])


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.booleans()), min_size=1), st.integers(1, 4)
)
def test_shuffled_sequences_hold_every_row_once_and_in_order(decisions, longest):
    going_on = {player * PLACES + number: flag for player, number, flag in decisions}
    places, last = torch.tensor(list(going_on)), torch.tensor(list(going_on.values()))[:, None]
    order = Sequences(places, last, longest).shuffled(torch.Generator().manual_seed(0))
    assert sorted(order.tolist()) == list(range(len(places)))
    shuffled, run = places[order].tolist(), 0
    for place in sorted(going_on):
        run = run + 1 if going_on[place] and place - 1 in going_on else 0
        assert run % longest == 0 or shuffled[shuffled.index(place) - 1] == place - 1


@BOTH_CELLS
@pytest.mark.parametrize(("source", "overrides"), [("t-maze", SHORT_MAZE), (GAME, {}), ("leduc", {})])
def test_playing_recalling_and_unrolling_agree(cell, source, overrides):
    overrides = {**overrides, "student.memory": cell, "student.buffer": "recent", "env.count": 4}
    config, env, student, _ = opinionated(source, overrides, teacher="policy-gradient")
    policy, collector = student.policy, (HandCollector if config.env.plays_hands else Collector)(env, 0)
    for _ in range(5):
        rollout = policy.recall(collector.collect(4, [(policy, 4), (policy, 0)])[0])
        torch.testing.assert_close(chances(policy, rollout), rollout.log_probabilities)
        seen = rollout.decisions()
        order = seen.views[PLACE].argsort()
        unrolled = policy.forward(seen.map(itemgetter(order))).logits
        torch.testing.assert_close(unrolled, policy.logits(seen)[order])
        assert seen.mask.gather(1, rollout.actions[:, None]).all()


def test_a_student_that_takes_over_remembers_what_the_teacher_played():
    _, env, student, teacher = opinionated("t-maze", teacher="full-state")
    policy, collector = student.policy, Collector(env, 0)
    policy.recall(collector.collect(5, [(teacher, env.count)])[0])
    rollout = policy.recall(collector.collect(5, [(policy, env.count)])[0])
    assert rollout.observations.views[policy.network.state_view][: env.count].any(1).all()
    torch.testing.assert_close(chances(policy, rollout), rollout.log_probabilities)


def test_a_cut_off_episode_keeps_its_memory_and_the_next_begins_with_none():
    states = []
    for limit in (3, 100):
        _, env, student, _ = set_up("t-maze", {"env.time_limit": limit, "env.count": 2})
        rollout = student.policy.recall(Collector(env, 0).collect(3, [(student.policy, 2)])[0])
        view = student.policy.network.state_view
        states += [rollout.cut_off.views[view], rollout.observations.views[view][-2:]]
    cut_off, after_reset, _, uncut = states
    assert torch.equal(cut_off, uncut)
    assert uncut.any()
    assert not after_reset.any()


def test_each_seat_remembers_only_what_it_saw():
    _, env, student, _ = set_up(GAME, {"student.memory": "lstm"})
    rollout = Collector(env, 0).collect(4, [(student.policy, env.count)])[0]
    seat, view = rollout.observations.seat, student.policy.network.state_view
    before = student.policy.recall(rollout).observations.views[view]
    assert before.any(1).tolist() == [False] * 6 + [True] * 9
    assert torch.equal(rollout.observations.views[LAST_ACTION][6:].byte().argmax(1), rollout.actions[:9])
    rollout.observations.views["observation"][seat == 1] += 1
    after = student.policy.recall(rollout).observations.views[view]
    assert torch.equal(before[seat == 0], after[seat == 0])
    assert not torch.equal(before[seat == 1], after[seat == 1])


def test_reuse_draws_sequences():
    overrides = {
        "student.reuse": 3,
        "student.sequence_length": 8,
        "student.minibatch": 64,
        "student.lifetime": 50,
    }
    config, env, student, teacher = set_up("t-maze", overrides, steps=1536)
    batches, forward = [], student.policy.forward
    student.policy.forward = lambda seen: batches.append(seen.views) or forward(seen)
    list(Loop(config, env, student, teacher))
    assert len(batches) == 3 * (2 * 8 + 3)
    for views in batches:
        assert sequence_starts(views[PLACE], views[LAST_ACTION]).float().mean() < 0.25
        assert "state" not in views


@pytest.mark.parametrize("cell", ["none", "gru"])
def test_a_privileged_critic_sees_the_students_history(cell):
    _, env, student, teacher = set_up("t-maze", {"teacher.critic.memory": cell})
    rollout, values = Collector(env, 0).collect(6, [(student.policy, env.count)])[0], []
    for _ in range(2):
        seen = teacher._critic.recall(student.policy.recall(rollout)).observations
        values.append(teacher._critic.predict(seen)[-env.count :])
        rollout.observations.views["observation"][: env.count] += 1  # only the first step changes
    assert (values[0] != values[1]).all()


def test_hints_follow_their_rows_and_never_reach_the_students_inputs():
    _, env, student, teacher = set_up("tiger")
    rollout = student.policy.recall(Collector(env, 0).collect(4, [(student.policy, env.count)])[0])
    order = torch.randperm(64, generator=torch.Generator().manual_seed(0))
    targets = Hints(env.spec.only(["state"]), 0).added_to(teacher.teach(rollout, 0).select(order), rollout)
    left = rollout.observations.views["state"][order, 0] == 1
    assert torch.equal(torch.cdist(targets.hints, targets.hints) < 0.1, left[:, None] == left)
    assert "state" not in targets.inputs.views


@pytest.mark.parametrize(
    ("teacher", "overrides"),
    [
        ("policy-gradient", {}),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("policy-gradient", {"student.memory": "gru", "teacher.critic.memory": "lstm"}),
                ("policy-gradient", {"teacher.view": [], "student.memory": "lstm"}),
                ("mirror-descent", {"teacher.critic.memory": "gru"}),
                ("full-state", {"student.reuse": 2, "student.epochs": 1, "teacher.policy.memory": "gru"}),
            ]
        ),
    ],
)
def test_a_cue_is_remembered(teacher, overrides, tmp_path):
    overrides = overrides | {"env.arguments.length": 4}
    run = teacher_student.train(
        "t-maze", overrides, teacher=teacher, steps=15_000, out=tmp_path, progress=False
    )
    assert teacher_student.evaluate(run, episodes=200).return_mean > 0.8  # without memory, 0


@pytest.mark.parametrize(
    ("source", "overrides", "memory"),
    [
        ("tiger", {}, "lstm"),
        ("tiger", {"teacher.view": ["observation"]}, "none"),
        ("tiger", {"student.memory": "gru"}, "gru"),
        ("leduc", {}, "none"),
    ],
)
def test_a_student_has_memory_when_the_teacher_sees_more(source, overrides, memory):
    assert load_config(source, overrides).student.memory == memory


def test_acting_remembers_until_an_episode_begins():
    _, env, student, _ = opinionated("t-maze")
    episodes = []
    for _ in range(2):
        observation, generator, history = (
            reset_all(env),
            torch.Generator().manual_seed(0),
            History(env.spec, 16),
        )
        episodes.append([])
        for _ in range(10):
            if len(episodes) == 1:
                actions = student.policy.act(observation, generator)
            else:
                logits = student.policy.logits(history.mark(observation).map(torch.from_numpy))
                history.note(actions := distributions.sample(logits, generator).numpy())
            episodes[-1].append(actions)
            observation = env.step(actions).observation
    assert np.array_equal(*episodes)
    with pytest.raises(InputError, match="remembers 16 episodes, and was shown 2"):
        student.policy.act(observation.map(itemgetter(slice(2))))


def test_a_poker_student_with_memory_is_judged_by_the_policy_that_it_plays():
    overrides = {"student.memory": "lstm", "student.buffer": "recent", "env.count": 64}
    config, env, student, _ = opinionated("leduc", overrides, teacher="policy-gradient")
    tree = config.env.game_tree()
    rows = map(bytes, tree.observations.views["observation"])
    table = dict(zip(rows, tree.policy_of(student.policy).reshape(-1, 3), strict=True))
    rollout, _ = HandCollector(env, 0).collect(64, [(student.policy, 64), (student.policy, 0)])
    seen = rollout.observations.views["observation"].numpy()
    expected = [table[bytes(row)][action] for row, action in zip(seen, rollout.actions, strict=True)]
    assert rollout.log_probabilities.exp().tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("teacher", "overrides", "message"),
    [
        ("regret", {"student.memory": "gru"}, "keeps no sequences"),
        ("regret", {"teacher.regrets.memory": "gru"}, "kept by information set"),
        ("cfr", {"student.memory": "gru", "student.buffer": "recent"}, "plays no episodes"),
    ],
)
def test_memory_is_refused_where_there_are_no_sequences(teacher, overrides, message):
    with pytest.raises(InputError, match=message):
        set_up("leduc", overrides, teacher=teacher)
