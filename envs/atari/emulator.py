"""One console: frame skip, sticky actions, no-op starts and the shrunken screen."""

import random
from collections.abc import Sequence

import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms

from teacher_student.environment import Array
from teacher_student.errors import InputError, unknown

from . import AtariSettings


class Emulator:
    def __init__(self, settings: AtariSettings, render: bool) -> None:
        if settings.game not in roms.get_all_rom_ids():
            raise unknown("Atari game", settings.game, roms.get_all_rom_ids())
        self._settings = settings
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self._ale = ale = ALEInterface()
        ale.setInt("random_seed", 0)
        # ALE's own sticky actions do not survive saving and restoring, so `step` does them.
        ale.setFloat("repeat_action_probability", 0.0)
        rom = roms.get_rom_path(settings.game)
        assert rom
        if not ALEInterface.isSupportedROM(rom):  # loading it would end the process
            raise InputError(f"ale-py cannot play {settings.game} with one player.")
        ale.loadROM(rom)
        ale.reset_game()
        self.actions = _action_set(ale, settings.actions)

        # Episodes begin from this copy: quicker than a reset, and free of anything played before.
        self._start = ale.cloneState(include_rng=True)
        self.screen = None
        if render:
            from .screen import Screen  # Numba is slow to import

            self.screen = Screen(ale, settings)
        self._random = random.Random()
        self._held = Action.NOOP

    def reset(self, seed: int) -> None:
        ale = self._ale
        self._random.seed(seed)
        self._held = Action.NOOP
        ale.restoreState(self._start)
        noops = self._random.randint(1, self._settings.max_noops) if self._settings.max_noops else 0
        for _ in range(noops):
            ale.act(Action.NOOP)
        if self.screen:
            self.screen.begin(played=noops > 0)

    def step(self, action: int) -> tuple[float, bool, bool]:
        """The reward, and whether the episode terminated or was truncated."""
        ale, settings = self._ale, self._settings
        chosen, sticky, reward = self.actions[action], settings.sticky_actions, 0
        for remaining in reversed(range(settings.frame_skip)):
            if not sticky or self._random.random() >= sticky:
                self._held = chosen
            reward += ale.act(self._held)  # a finished game stands still
            if remaining < 2 and self.screen:
                self.screen.capture(remaining)
        terminated = ale.game_over(with_truncation=False)
        return reward, terminated, not terminated and ale.getEpisodeFrameNumber() >= settings.max_frames

    def picture(self) -> Array:
        """In colour, as the console last drew it."""
        return self._ale.getScreenRGB()

    def flickers(self) -> bool:
        """Draw whether this step's frame is black."""
        return self._settings.flicker > 0 and self._random.random() < self._settings.flicker

    def read_ram(self, into: Array) -> None:
        self._ale.getRAM(into)

    def get_state(self) -> dict[str, Array]:
        return {
            "console": np.frombuffer(self._ale.cloneState(include_rng=True).serialize(), np.uint8),
            "random": np.array(self._random.getstate()[1], np.int64),
            "held": np.array(self._held.value),
        }

    def set_state(self, state: dict[str, Array]) -> None:
        self._ale.restoreState(ALEState(state["console"].tobytes()))
        self._random.setstate((self._random.VERSION, tuple(state["random"].tolist()), None))
        self._held = Action(int(state["held"]))


def _action_set(ale: ALEInterface, names: Sequence[str]) -> list[Action]:
    if list(names) == ["minimal"]:
        return ale.getMinimalActionSet()
    legal = {action.name: action for action in ale.getLegalActionSet()}
    if list(names) == ["full"]:
        return list(legal.values())
    for name in names:
        if name not in legal:
            raise unknown("Atari action", name, [*legal, "minimal", "full"] if len(names) == 1 else legal)
    return [legal[name] for name in names]
