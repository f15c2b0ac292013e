"""The contract between the library and a batch of environments. Imports no torch: workers use it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator

from .errors import InputError, unknown
from .settings import Count, Settings, Whole
from .stepping.forms import Form

if TYPE_CHECKING:
    from .evaluation.matches import Opponent
    from .game_tree import GameTree
    from .policy import Policy

MASK = "action_mask"  # what Gymnasium and PettingZoo call it
Array = NDArray[Any]


class ViewSpec(NamedTuple):
    """One view of one environment. Three axes make an image: height, width, channels."""

    shape: tuple[int, ...]
    dtype: str


@dataclass(frozen=True)
class EnvSpec:
    """The views on offer, and how many actions and seats there are."""

    views: dict[str, ViewSpec]
    actions: int
    seats: int = 1
    # How the environment itself shows the views and numbers the actions, where that is not as they are here.
    forms: dict[str, Form] = field(default_factory=dict, compare=False)
    first_action: int = field(default=0, compare=False)

    def only(self, views: Sequence[str] | None) -> EnvSpec:
        """The same with just these views, or with all for None."""
        if views is None:
            return self
        for name in views:
            if name not in self.views:
                raise unknown("view", name, self.views)
        forms = {name: form for name, form in self.forms.items() if name in views}
        return replace(self, views={name: self.views[name] for name in views}, forms=forms)

    def adding(self, views: Mapping[str, ViewSpec]) -> EnvSpec:
        return replace(self, views={**self.views, **views})


@dataclass(frozen=True)
class Observation[A]:
    """A batch of decisions to make, as arrays or tensors that share their leading axes."""

    views: dict[str, A]
    mask: A  # bool [..., actions]: true where legal
    seat: A  # int64 [...]: who is to act
    first: A  # bool [...]: an episode begins, so any memory starts afresh

    def only(self, views: Sequence[str]) -> Observation[A]:
        return Observation({name: self.views[name] for name in views}, self.mask, self.seat, self.first)

    def adding(self, views: Mapping[str, A]) -> Observation[A]:
        return Observation({**self.views, **views}, self.mask, self.seat, self.first)

    def map[B](self, function: Callable[[A], B]) -> Observation[B]:
        views = {name: function(view) for name, view in self.views.items()}
        return Observation(views, function(self.mask), function(self.seat), function(self.first))

    def arrays(self) -> list[A]:
        return [*self.views.values(), self.mask, self.seat, self.first]


def blank_observation(spec: EnvSpec, *batch: int) -> Observation[Array]:
    """Zeroed views, with every action legal and seat 0 to act."""
    return Observation(
        {name: np.zeros((*batch, *view.shape), view.dtype) for name, view in spec.views.items()},
        mask=np.ones((*batch, spec.actions), bool),
        seat=np.zeros(batch, np.int64),
        first=np.zeros(batch, bool),
    )


def copy_observation(source: Observation[Array], target: Observation[Array], where: Any = ...) -> None:
    """`target[where] = source`, for the views that the target has."""
    for given, kept in zip(source.only(list(target.views)).arrays(), target.arrays(), strict=True):
        kept[where] = given


def join_observations(parts: Sequence[Observation[Array]]) -> Observation[Array]:
    """One batch, with the rows of each part in turn."""
    *views, mask, seat, first = map(np.concatenate, zip(*(part.arrays() for part in parts), strict=True))
    return Observation(dict(zip(parts[0].views, views, strict=True)), mask, seat, first)


class Step(NamedTuple):
    """What one action in each environment led to."""

    observation: Observation[Array]  # the last of its episode, where one ended
    rewards: Array  # float32 [count, seats], unclipped
    terminated: Array  # bool [count]: the game is over
    truncated: Array  # bool [count]: the game was cut short, and would have gone on


class Environment(Protocol):
    """Copies of one task, stepped together. The arrays it returns are valid until its next call."""

    spec: EnvSpec
    count: int

    def reset(self, seeds: Array, which: Array) -> Observation[Array]:
        """Begin an episode, decided by its seed alone, wherever `which` is true. Observe all copies."""

    def step(self, actions: Array) -> Step:
        """Act in every copy. Nothing resets by itself: the caller resets those that ended.

        With several seats, a copy that has ended or never begun must ignore its action and give no reward.
        """

    def get_state(self) -> list[bytes]:
        """All that decides what happens next, one item per copy. It may raise NotImplementedError."""

    def set_state(self, states: Sequence[bytes]) -> Observation[Array]:
        """Go back to what `get_state` returned."""

    def close(self) -> None: ...


class Sight(NamedTuple):
    """The first copy of an environment, for a person to look at."""

    scene: Array | str | None = None  # an RGB picture, or words
    actions: Sequence[str] = ()  # their names
    told: str = ""  # what the view `observation` holds, in words


@runtime_checkable
class Viewable(Protocol):
    def sight(self) -> Sight: ...


def sight_of(env: object) -> Sight:
    return env.sight() if isinstance(env, Viewable) else Sight()


def saved_copies(env: Environment) -> list[bytes]:
    """Its state, or nothing if it cannot be saved."""
    with suppress(NotImplementedError):
        return env.get_state()
    return []


class EnvSettings(Settings):
    """The [env] table. Each kind of environment registers a subclass that adds its own keys."""

    id: str
    """A registered name, with any argument after a colon; or "file.py:name" or "module:name"."""
    count: Count = 16
    """Copies that are stepped together."""
    workers: Whole = 1
    """Processes that step them, this one included; 0 for one per core."""

    takes_argument: ClassVar[bool] = False

    @field_validator("id")
    @classmethod
    def _argument_is_wanted(cls, id: str) -> str:
        name, colon, _ = id.partition(":")
        if colon and not cls.takes_argument:
            raise ValueError(f"{name!r} takes no argument (got {id!r}).")
        return id

    @abstractmethod
    def build(self, count: int, views: Sequence[str] | None) -> Environment:
        """Make `count` copies in this process that produce these views, or all for None."""

    def describe(self, named: Sequence[str] = ()) -> EnvSpec:
        """All its views. Some kinds have more, which they offer only if they are `named`."""
        with closing(self.build(1, None)) as env:
            return env.spec

    def gains_from_workers(self, views: Sequence[str] | None) -> bool:
        """Whether `workers = 0` should use every core."""
        return True

    @property
    def named_code(self) -> str | None:
        """The file or module that `build` would import because these settings name it."""
        return None

    @property
    def plays_hands(self) -> bool:
        """Whether this is a short zero-sum game for two, played and counted in whole hands."""
        return False

    @property
    def family(self) -> str:
        """Which of a teacher's defaults suit it: "poker", "atari" or "task"."""
        return "poker" if self.plays_hands else "task"

    def game_tree(self) -> GameTree | None:
        """The whole game, if it is small enough."""
        return None

    def opponents(self) -> Mapping[str, Opponent]:
        """Fixed players to score a student against, besides the random one."""
        return {}

    def for_scoring(self) -> EnvSettings:
        """The environment that scores students of this one: the same game, perhaps in a faster engine."""
        return self

    def for_watching(self) -> EnvSettings:
        """The same game, set up to be `Viewable`."""
        return self.for_scoring()

    def play_at_terminal(self, student: Policy, hands: int | None, seed: int | None) -> None:
        raise InputError(f"Only the built-in poker games can be played by hand, and {self.id} is not one.")
