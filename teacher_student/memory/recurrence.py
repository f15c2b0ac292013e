"""The recurrent layer, and the sequences that it learns from."""

import torch
from torch import Tensor, nn

_LONGEST_TIMESCALE = 50  # steps, at the start of training


class Recurrence(nn.Module):
    """A GRU or an LSTM, whose whole state is one row of numbers."""

    def __init__(self, kind: str, inputs: int, size: int) -> None:
        super().__init__()
        self.size, self.state_size = size, size * (2 if kind == "lstm" else 1)
        self.cell = (nn.LSTM if kind == "lstm" else nn.GRU)(inputs, size)
        # Each unit starts by forgetting at its own pace, some slowly (Tallec and Ollivier, 2018).
        with torch.no_grad():
            gates = self.cell.get_parameter("bias_ih_l0").view(-1, size)
            gates[1] = torch.logspace(0, 1, size, base=_LONGEST_TIMESCALE).log()
            if kind == "lstm":
                gates[0] = -gates[1]

    def step(self, inputs: Tensor, states: Tensor) -> Tensor:
        """The next state of each row. Its first `size` numbers are the output."""
        weights = self.cell.all_weights[0]
        if isinstance(self.cell, nn.GRU):
            return torch.gru_cell(inputs, states, *weights)
        return torch.cat(torch.lstm_cell(inputs, states.chunk(2, 1), *weights), 1)

    def forward(self, inputs: Tensor, states: Tensor, starts: Tensor) -> Tensor:
        """Outputs for rows that are sequences end to end. Only the state at each of the `starts` is read."""
        firsts, sequence = starts.nonzero()[:, 0], starts.cumsum(0) - 1
        time = torch.arange(len(inputs), device=inputs.device) - firsts[sequence]
        # Padded sequences take a fused kernel, which is several times as fast as packed ones. Those of like
        # length go together, so that little of the work is padding.
        groups = sequence.bincount().log2().div(2).ceil()
        outputs = inputs.new_empty(len(inputs), self.size)
        for group in groups.unique():
            members = groups == group
            rows = members[sequence].nonzero()[:, 0]
            where = time[rows], (members.cumsum(0) - 1)[sequence[rows]]
            initial = states[firsts[members]][None]
            padded = inputs.new_zeros(int(where[0].max()) + 1, initial.shape[1], inputs.shape[1])
            parts = tuple(part.contiguous() for part in initial.split(self.size, 2))
            unrolled, _ = self.cell(padded.index_put_(where, inputs[rows]), parts if parts[1:] else parts[0])
            outputs[rows] = unrolled[where]
        return outputs


def sequence_starts(places: Tensor, last_actions: Tensor) -> Tensor:
    """True for each row that does not carry on from the row before it."""
    return ~last_actions.any(1) | (places.diff(prepend=places[:1]) != 1)


class Sequences:
    """Rows in any order, sorted into runs of at most `longest` decisions by one player in one episode."""

    def __init__(self, places: Tensor, last_actions: Tensor, longest: int) -> None:
        places, self._order = places.cpu().sort()
        starts = sequence_starts(places, last_actions.cpu()[self._order])
        rows = torch.arange(len(places))
        since_start = rows - (rows * starts).cummax(0).values
        self._firsts = rows[since_start % longest == 0]
        self._lengths = self._firsts.diff(append=torch.tensor([len(places)]))

    def shuffled(self, generator: torch.Generator) -> Tensor:
        """All the row numbers: whole sequences, end to end, in a random order."""
        chosen = torch.randperm(len(self._firsts), generator=generator)
        lengths = self._lengths[chosen]
        shifts = (self._firsts[chosen] - lengths.cumsum(0) + lengths).repeat_interleave(lengths)
        return self._order[torch.arange(len(shifts)) + shifts]
