"""All the maths of action distributions. Logits are [..., actions]; the rest is [...]."""

import torch
from torch import Tensor

from .errors import TrainingError

# Its probability is exactly 0, and unlike −inf it gives no NaN when multiplied by 0.
_ILLEGAL = -1e9
_ILLEGAL_TENSOR = torch.tensor(_ILLEGAL)  # made once: it would take as long as the masking


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Logits that give illegal actions no probability, and no gradient."""
    return torch.where(mask, logits, _ILLEGAL_TENSOR if logits.is_cpu else _ILLEGAL)


def probabilities(logits: Tensor, mask: Tensor) -> Tensor:
    return masked(logits, mask).softmax(-1)


def logits_of(weights: Tensor) -> Tensor:
    """Logits of the distribution that is in proportion to these weights."""
    return weights.log().clamp_(min=_ILLEGAL)


def uniform(mask: Tensor) -> Tensor:
    """Equal probabilities for the legal actions."""
    return mask / mask.sum(-1, keepdim=True)


def exploring(logits: Tensor, mask: Tensor, chance: float) -> Tensor:
    """Logits of the policy that, with this chance, takes any legal action instead."""
    return logits_of(logits.softmax(-1).lerp(uniform(mask), chance)) if chance else logits


def best(logits: Tensor) -> Tensor:
    """True for the likeliest actions."""
    return logits == logits.amax(-1, keepdim=True)


def centred(logits: Tensor, mask: Tensor) -> Tensor:
    """The same policy's logits with a mean of zero over the legal actions, and zeros for the others."""
    logits = logits * mask
    return (logits - (uniform(mask) * logits).sum(-1, keepdim=True)) * mask


def match_regrets(regrets: Tensor, mask: Tensor) -> Tensor:
    """Probabilities in proportion to positive regret. Where there is none, the best actions share evenly."""
    regrets = masked(regrets, mask)
    positive = regrets.clamp(min=0) + 1e-20 * best(regrets)
    return positive / positive.sum(-1, keepdim=True)


def sample(logits: Tensor, generator: torch.Generator | None) -> Tensor:
    """Draw actions by racing exponential clocks: the argmax of σ / E is distributed as σ."""
    if not abs(logits.detach().numpy().max(-1)).max() < -_ILLEGAL / 10:  # beyond this, a mask would not hold
        raise TrainingError("A policy has diverged: its logits are huge, or NaN. Try a lower learning rate.")
    clocks = torch.empty_like(logits).exponential_(generator=generator).clamp_(min=1e-30)
    return (logits.softmax(-1) / clocks).argmax(-1)


def at_actions(per_action: Tensor, actions: Tensor) -> Tensor:
    return per_action.gather(-1, actions[..., None])[..., 0]


def log_probability(logits: Tensor, actions: Tensor) -> Tensor:
    return at_actions(logits.log_softmax(-1), actions)


def cross_entropy(target_logits: Tensor, logits: Tensor) -> Tensor:
    """H(σ′, σ) = −Σ σ′ log σ (thesis equation 4.26)."""
    return -(target_logits.softmax(-1) * logits.log_softmax(-1)).sum(-1)


def entropy(logits: Tensor) -> Tensor:
    return cross_entropy(logits, logits)


def divergence(target_logits: Tensor, logits: Tensor) -> Tensor:
    """KL(σ′ ‖ σ) = Σ σ′ (log σ′ − log σ), in nats."""
    return (target_logits.softmax(-1) * (target_logits.log_softmax(-1) - logits.log_softmax(-1))).sum(-1)


def agreement(target_logits: Tensor, logits: Tensor) -> Tensor:
    """Whether the likeliest action under σ is a likeliest one under σ′."""
    return at_actions(best(target_logits), logits.argmax(-1))


def log_probability_gradient(logits: Tensor, actions: Tensor) -> Tensor:
    """∇_φ log σ(φ)_a = e_a − σ(φ) (thesis equations 4.18 to 4.23)."""
    return torch.zeros_like(logits).scatter_(-1, actions[..., None], 1.0) - logits.softmax(-1)


def entropy_gradient(logits: Tensor) -> Tensor:
    """∇_φ H(σ(φ)) = −σ (log σ + H)."""
    return -logits.softmax(-1) * (logits.log_softmax(-1) + entropy(logits)[..., None])
