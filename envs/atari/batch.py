"""A batch of consoles as an `Environment`, with the views pixels, ram and state."""

from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from teacher_student.environment import Array, EnvSpec, Observation, Sight, Step, ViewSpec, blank_observation

from . import AtariSettings, pong
from .emulator import Emulator

_RAM_BYTES = 128


class Atari:
    def __init__(self, settings: AtariSettings, count: int, views: Sequence[str] | None) -> None:
        self.count = count
        render = views is None or "pixels" in views
        self._emulators = [Emulator(settings, render) for _ in range(count)]
        pixels = ViewSpec((settings.frame_size, settings.frame_size, settings.stack), "uint8")
        offered = {"pixels": pixels, "ram": ViewSpec((_RAM_BYTES,), "uint8")}
        if settings.game == "pong":
            offered["state"] = ViewSpec((pong.FEATURES,), "float32")
        self.spec = EnvSpec(offered, len(self._emulators[0].actions)).only(views)
        self._observation = blank_observation(self.spec, count)
        self._pixels = self._observation.views.get("pixels", np.zeros((count, 0), np.uint8))
        self._ram = np.zeros((count, pong.HISTORY, _RAM_BYTES), np.uint8)

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        for index in np.flatnonzero(which).tolist():
            self._emulators[index].reset(int(seeds[index]))
            self._look(index)
            # The first moment stands in for the history that an episode does not have yet.
            self._ram[index] = self._ram[index, -1]
            self._pixels[index] = self._pixels[index, ..., -1:]
        self._observation.first[which] = True
        return self._observe()

    def step(self, actions: Array) -> Step:
        rewards = np.empty((self.count, 1), np.float32)
        terminated, truncated = np.empty((2, self.count), bool)
        self._ram[:, :-1] = self._ram[:, 1:]
        for index, action in enumerate(actions.tolist()):
            rewards[index], terminated[index], truncated[index] = self._emulators[index].step(action)
            self._look(index)
        self._observation.first[:] = False
        return Step(self._observe(), rewards, terminated, truncated)

    def get_state(self) -> list[bytes]:
        return [
            safetensors.numpy.save(
                emulator.get_state() | {name: kept[index, ...] for name, kept in self._history().items()}
            )
            for index, emulator in enumerate(self._emulators)
        ]

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        for index, (emulator, saved) in enumerate(zip(self._emulators, states, strict=True)):
            state = safetensors.numpy.load(saved)
            emulator.set_state(state)
            for name, kept in self._history().items():
                kept[index] = state[name]
        return self._observe()

    def close(self) -> None:
        self._emulators.clear()

    def sight(self) -> Sight:
        emulator = self._emulators[0]
        return Sight(emulator.picture(), [action.name.lower() for action in emulator.actions])

    def _history(self) -> dict[str, Array]:
        return {"pixels": self._pixels, "ram": self._ram, "first": self._observation.first}

    def _look(self, index: int) -> None:
        """Record what one console now holds and shows."""
        emulator = self._emulators[index]
        emulator.read_ram(self._ram[index, -1])
        black = emulator.flickers()  # drawn even with no pixels, so that the views do not change the game
        if emulator.screen:
            emulator.screen.push(self._pixels[index], black)

    def _observe(self) -> Observation[Array]:
        views = self._observation.views
        if "ram" in views:
            views["ram"][:] = self._ram[:, -1]
        if "state" in views:
            views["state"][:] = pong.decode(self._ram)
        return self._observation
