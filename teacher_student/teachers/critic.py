"""A value function with a network of its own."""

from torch import Tensor

from ..environment import EnvSpec, Observation
from ..networks import Network
from ..optimisers import LearnerSettings, Optimiser
from ..state import State, join, part


class Critic:
    """V of the views in `spec`, fitted by weighted squared error."""

    def __init__(self, settings: LearnerSettings, spec: EnvSpec, total_steps: int, seed: int) -> None:
        self._rate = settings.learning_rate
        self._network = Network(settings, spec.views, 1, seed)
        self._optimiser = Optimiser(settings, self._network, total_steps, seed)

    def values(self, observation: Observation[Tensor]) -> Tensor:
        return self._network.infer(observation.views)[:, 0]

    def learn(self, observation: Observation[Tensor], returns: Tensor, weights: Tensor, steps: int) -> None:
        device = self._network.device
        views = {name: observation.views[name].to(device) for name in self._network.views}
        returns, weights = returns.to(device), weights.to(device)
        self._network.observe(views)
        for rows in self._optimiser.minibatches(len(returns)):
            rows = rows.to(device)
            values = self._network({name: view.index_select(0, rows) for name, view in views.items()})[:, 0]
            loss = (weights[rows] * (values - returns[rows]).square()).mean()
            self._optimiser.descend(loss, self._rate, steps)

    def get_state(self) -> State:
        return join({"network": self._network.state_dict(), "optimiser": self._optimiser.get_state()})

    def set_state(self, state: State) -> None:
        self._network.load_state_dict(part(state, "network"))
        self._optimiser.set_state(part(state, "optimiser"))
