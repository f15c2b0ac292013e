"""The one interface between teacher and student: targets, the thesis's rule for them, and their losses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from . import distributions
from .environment import Observation
from .errors import TrainingError
from .hardware import send
from .state import State, join, observation_from, observation_state, part

HINTS = 64
_MOST_ILLEGAL = 0.01  # of a target's probability: a soft target may spill a little


@dataclass(frozen=True)
class Targets:
    """What the student should output, one row per decision. Constants: no gradient passes through them."""

    inputs: Observation[Tensor]
    logits: Tensor  # φ′ [rows, actions], where σ′ = softmax(φ′)
    weights: Tensor  # [rows]
    values: Tensor | None = None  # [rows], for the student's value head
    hints: Tensor | None = None  # [rows, HINTS], for a student with memory to guess

    def __len__(self) -> int:
        return len(self.weights)

    def map(self, function: Callable[[Tensor], Tensor]) -> Targets:
        optional = (None if tensor is None else function(tensor) for tensor in (self.values, self.hints))
        return Targets(self.inputs.map(function), function(self.logits), function(self.weights), *optional)

    def select(self, rows: Tensor) -> Targets:
        rows = send(rows, self.weights.device)
        return self.map(lambda tensor: tensor.index_select(0, rows))

    def part(self, rows: slice) -> Targets:
        return self.map(lambda tensor: tensor[rows])

    def tensors(self) -> list[Tensor]:
        optional = [tensor for tensor in (self.values, self.hints) if tensor is not None]
        return [*self.inputs.arrays(), self.logits, self.weights, *optional]

    def as_state(self) -> State:
        columns = {name: column for name, column in vars(self).items() if isinstance(column, Tensor)}
        return join({"inputs": observation_state(self.inputs), "columns": columns})

    @staticmethod
    def from_state(state: State) -> Targets:
        return Targets(observation_from(part(state, "inputs")), **part(state, "columns"))


def checked(targets: Targets, loss: str) -> Targets:
    """Refuse what a student cannot learn from. Except under squared error, −inf is a probability of 0."""
    if not isinstance(targets, Targets) or not all(isinstance(each, Tensor) for each in targets.tensors()):
        raise TrainingError("A teacher should give Targets(inputs, logits, weights), made of tensors.")
    mask, logits, weights = targets.inputs.mask, targets.logits, targets.weights
    numbers = {"weights": weights} | ({} if targets.values is None else {"values": targets.values})
    for name, column in {"logits": logits, **numbers}.items():
        if column.shape != (shape := mask.shape[: 1 + (column is logits)]):
            raise TrainingError(
                f"The targets' {name} have the shape {(*column.shape,)}, and not {(*shape,)}."
            )
    if not logits.isfinite().all():
        excused = logits.isneginf() & (~mask | (loss != "squared-error"))
        if (excused | ~mask).all(1).any():
            raise TrainingError("A target is not a distribution: it gives every legal action the logit -inf.")
        numbers["logits"] = logits = distributions.masked(logits, ~excused)
    for name, column in numbers.items():
        if not column.isfinite().all():
            raise TrainingError(
                f"The targets' {name} are not finite. If the teacher has diverged, try a lower learning rate."
            )
    if (weights < 0).any():
        raise TrainingError("A target has a negative weight.")
    illegal = 0.0 if mask.all() else float(((logits.float().softmax(1) * ~mask).sum(1) * (weights > 0)).max())
    if illegal > _MOST_ILLEGAL:
        raise TrainingError(
            f"A target puts {illegal:.0%} of its probability on illegal actions. "
            "Give those the logit -inf, as in logits.where(inputs.mask, -torch.inf)."
        )
    return replace(targets, logits=logits)


def improve_logits(
    logits: Tensor, actions: Tensor, advantages: Tensor, step_size: float, entropy_bonus: float = 0.0
) -> Tensor:
    """φ′ = φ + α·(A·(e_a − σ(φ)) + β·∇H) (thesis equations 4.23 and 4.25, which have β = 0).

    The entropy bonus is part of the step, so it reaches the student through the target like all else.
    """
    gradient = advantages[..., None] * distributions.log_probability_gradient(logits, actions)
    if entropy_bonus:
        gradient = gradient + entropy_bonus * distributions.entropy_gradient(logits)
    # Far past where the softmax saturates, yet a huge advantage can neither overflow nor undo a mask.
    return (logits + (step_size * gradient).clamp(-1e6, 1e6)).detach()


def mirror_step(
    logits: Tensor, advantages: Tensor, mask: Tensor, step_size: float, regularisation: float
) -> Tensor:
    """φ′ = (φ + η·A) / (1 + η·τ), whose softmax maximises ⟨σ′, A⟩ + τ·H(σ′) − KL(σ′ ‖ σ) / η.

    It is magnetic mirror descent with a uniform magnet (Sokota et al., 2023). A shift of all the logits
    changes no policy, so φ′ is given a mean of zero over the legal actions.
    """
    improved = (logits + step_size * advantages) / (1 + step_size * regularisation)
    return distributions.masked(distributions.centred(improved, mask), mask)


def squared_error(target_logits: Tensor, logits: Tensor) -> Tensor:
    """½‖φ − φ′‖², whose gradient is −α times the policy gradient (thesis Appendix A)."""
    return 0.5 * (logits - target_logits).square().sum(-1)


def best_action_loss(target_logits: Tensor, logits: Tensor) -> Tensor:
    """−log σ of the best action under φ′ (thesis equation 3.1). Equally good actions share evenly."""
    return distributions.cross_entropy(
        distributions.logits_of(distributions.best(target_logits).float()), logits
    )


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross-entropy": distributions.cross_entropy,
    "squared-error": squared_error,
    "best-action": best_action_loss,
    "kl": distributions.divergence,
    "reverse-kl": lambda target_logits, logits: distributions.divergence(logits, target_logits),
}
