"""What the trainer needs from a network and its data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from kneeoa.runtime.shards import Shard

Batch = dict[str, Tensor]


class Network(nn.Module, ABC):
    """A network with its own loss. In training mode it augments its input, on the device."""

    @abstractmethod
    def forward(self, batch: Batch) -> Batch:
        """Named outputs, one row per example. Must not read the batch's labels."""

    @abstractmethod
    def measure(self, outputs: Batch, batch: Batch) -> Batch:
        """Batch means: `loss`, and `accuracy` where an epoch may be chosen by it."""

    def rate_shares(self) -> list[tuple[nn.Module, float]]:
        """The parts to train, each with its share of the learning rate."""
        return [(self, 1)]


@dataclass(frozen=True)
class Examples:
    """Chosen rows of arrays or shards. Only the batch in hand is in memory."""

    arrays: Mapping[str, np.ndarray | Shard] = field(repr=False)
    rows: np.ndarray
    compose: Callable[[Batch], Batch] | None = None  # for examples that are drawn anew each time
    classes: np.ndarray | None = None  # of `rows`; training then draws each class equally often

    def __len__(self) -> int:
        return len(self.rows)

    def batch_count(self, batch_size: int) -> int:
        return max(1, round(len(self) / batch_size))

    def batches(self, batch_size: int, is_shuffled: bool = False) -> Iterator[Batch]:
        """Every row once, in batches of nearly equal size, so that none is left with one row."""
        rows = self.rows[self._order().numpy()] if is_shuffled else self.rows
        for chosen in np.array_split(rows, self.batch_count(batch_size)):
            batch = {name: torch.from_numpy(array[chosen]) for name, array in self.arrays.items()}
            yield self.compose(batch) if self.compose else batch

    def _order(self) -> Tensor:
        if self.classes is None:
            return torch.randperm(len(self))
        _, members, counts = np.unique(self.classes, return_inverse=True, return_counts=True)
        return torch.multinomial(torch.from_numpy(1 / counts[members]), len(self), replacement=True)
