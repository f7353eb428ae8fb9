"""Trains the network of `expert` on games from `benchmarks.expert_games`, and writes it in integers. Needs PyTorch.

Let the new network play more games and train again. Accept a network only by a sequential test against the one
before, and then raise the agent's revision.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.expert_samples import Samples, read_samples
from mnk.search import network
from mnk.search.network import HEADS, HIDDEN, PATTERN_PAIRS, THREAT_KINDS
from mnk.search.patterns import TWO
from mnk.search.vectors import LANES
from mnk.search.weights import BIT, CLOSENESS, LOGIT
from mnk.support.arrays import Indices, Numbers

BATCH, MOVE_BATCH, HELD_OUT = 1024, 256, 20_000  # positions
TOTALS_SCALE = 1 / 8  # keeps the hidden layer's inputs near one
FEATURE_UNIT, MOVE_FEATURE_UNIT, HIDDEN_UNIT = 64, 256, 128  # the integers that stand for one


class Batch(NamedTuple):
    pairs: Tensor  # [distinct code, direction]: the mover's pattern + 16 * the other's
    code: Tensor  # [cell]: a row of `pairs`
    near: Tensor  # [cell, side]
    is_candidate: Tensor  # [cell]
    owner: Tensor  # [cell]: its position
    starts: Tensor  # [position]: its first cell; the rest are by position too
    head: Tensor
    context: Tensor
    chosen: Tensor
    target: Tensor


class Batches:
    def __init__(self, samples: Samples) -> None:
        self._facts, self._cells = samples
        self._starts = np.cumsum(self._facts["cells"]) - self._facts["cells"]
        shifts = 4 * np.arange(4)
        codes, code_numbers = np.unique(self._cells["code"], return_inverse=True)
        pairs = (codes[:, None] >> shifts & 15) + 16 * (codes[:, None] >> (16 + shifts) & 15)
        self._pairs, alike = np.unique(np.sort(pairs), axis=0, return_inverse=True)  # directions are all alike
        self._code_numbers = alike.astype(np.int32)[code_numbers]

    def of(self, positions: Indices) -> Batch:
        facts = self._facts[positions]
        starts, owner = np.cumsum(facts["cells"]) - facts["cells"], np.repeat(np.arange(len(facts)), facts["cells"])
        rows = np.arange(len(owner)) + (self._starts[positions] - starts)[owner]
        cells, numbers = self._cells[rows], self._code_numbers[rows]
        is_used = np.bincount(numbers, minlength=len(self._pairs)) > 0
        near = np.column_stack([cells["from_mine"], cells["from_theirs"] + CLOSENESS]).astype(np.int64)
        context = (facts["context"][:, None] | network.CONTEXTS) >> np.arange(2 * THREAT_KINDS + 1) & 1
        by_cell = (np.cumsum(is_used) - 1)[numbers], near, cells["is_candidate"], owner
        by_position = starts, facts["head"], context.astype(np.float32), facts["chosen"], facts["target"]
        return Batch(*(torch.from_numpy(part.copy()) for part in (self._pairs[is_used], *by_cell, *by_position)))


def _weights(*shape: int, spread: float) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(*shape))


def _rows(table: Tensor, numbers: Tensor) -> Tensor:
    return functional.embedding_bag(numbers, table, mode="sum")


def _by_head(weights: Tensor) -> Tensor:
    """Renju's heads are stored as differences from the first, since they have fewer games to learn from."""
    return torch.cat([weights[:1], weights[:1] + weights[1:] / 4])


def _through(weights: Tensor, inputs: Tensor, head: Tensor) -> Tensor:
    return (inputs @ _by_head(weights))[head, torch.arange(len(head))]


class Network(nn.Module):
    """The same as mnk.search.network, in floating point."""

    def __init__(self) -> None:
        super().__init__()
        flags = 2 * THREAT_KINDS + 1
        self.features = _weights(PATTERN_PAIRS, LANES // 2, spread=0.1)
        self.to_hidden = _weights(HEADS, LANES, HIDDEN, spread=0.15)
        self.hidden_bias = _weights(HEADS, flags, HIDDEN, spread=0.1)
        self.to_worth = _weights(HIDDEN, spread=0.3)
        self.move_features = _weights(PATTERN_PAIRS, LANES, spread=0.1)
        self.near_features = _weights(2 * CLOSENESS, LANES, spread=0.1)
        self.to_eagerness = _weights(HEADS, flags, LANES, spread=0.1)
        self.by_pattern = _weights(2, 16, LANES // 2 + LANES, spread=0.15)  # lets rare pairs learn from common ones

    def tables(self) -> tuple[Tensor, Tensor]:
        shared = (self.by_pattern[0][None] + self.by_pattern[1][:, None]).flatten(0, 1)
        features, pairs = self.features / 4 + shared[:, : LANES // 2], torch.arange(PATTERN_PAIRS)[:, None]
        is_quiet = (pairs % 16 < TWO) & (pairs // 16 < TWO)  # such cells must add nothing, however large the board
        return torch.where(is_quiet, -features.abs(), features), self.move_features / 4 + shared[:, LANES // 2 :]

    def worth_loss(self, batch: Batch) -> Tensor:
        table, swapped = self.tables()[0], batch.pairs % 16 * 16 + batch.pairs // 16
        features = torch.cat([_rows(table, batch.pairs), _rows(table, swapped)], dim=1).relu()
        totals = TOTALS_SCALE * functional.embedding_bag(batch.code, features, batch.starts, mode="sum")
        hidden = _through(self.to_hidden, totals, batch.head) + _through(self.hidden_bias, batch.context, batch.head)
        return functional.binary_cross_entropy_with_logits(hidden.relu() @ self.to_worth, batch.target)

    def move_loss(self, batch: Batch) -> Tensor:
        patterns = functional.embedding(batch.code, _rows(self.tables()[1], batch.pairs))
        near = functional.one_hot(batch.near, 2 * CLOSENESS).sum(dim=1).float() @ self.near_features
        weights = functional.embedding(batch.owner, _through(self.to_eagerness, batch.context, batch.head))
        logits = ((patterns + near).relu() * weights).sum(dim=1)
        powers = torch.zeros(len(batch.starts)).index_add(0, batch.owner, logits.exp() * batch.is_candidate)
        return (powers.log() - logits[batch.starts + batch.chosen]).mean()

    @torch.no_grad()
    def in_integers(self) -> dict[str, Numbers]:
        features, move_features = self.tables()
        hidden_unit = HIDDEN_UNIT << network.HIDDEN_SHIFT
        eagerness_unit = BIT / np.log(2) * (1 << network.EAGERNESS_SHIFT)
        scaled = {
            "features": features * FEATURE_UNIT,
            "to_hidden": _by_head(self.to_hidden).transpose(1, 2) * TOTALS_SCALE * hidden_unit / FEATURE_UNIT,
            "hidden_bias": _by_head(self.hidden_bias) * hidden_unit,
            "to_worth": self.to_worth * (LOGIT << network.WORTH_SHIFT) / HIDDEN_UNIT,
            "move_features": move_features * MOVE_FEATURE_UNIT,
            "near_features": self.near_features.reshape(2, CLOSENESS, LANES) * MOVE_FEATURE_UNIT,
            "to_eagerness": _by_head(self.to_eagerness) * eagerness_unit / MOVE_FEATURE_UNIT,
        }
        return {name: weights.round().int().numpy() for name, weights in scaled.items()}


def train(samples: Samples, epochs: int, rng: np.random.Generator) -> Network:
    batches, model, has_move = Batches(samples), Network(), samples.facts["chosen"] >= 0
    held_out, positions = np.arange(HELD_OUT), np.arange(HELD_OUT, len(samples.facts))
    steps = len(positions) // BATCH
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, total_steps=epochs * steps, pct_start=0.05)
    for epoch in range(epochs):
        for some in np.array_split(rng.permutation(positions), steps):
            optimiser.zero_grad()
            model.worth_loss(batches.of(some)).backward()
            model.move_loss(batches.of(some[has_move[some]][:MOVE_BATCH])).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            worth, moves = model.worth_loss(batches.of(held_out)), batches.of(held_out[has_move[held_out]])
            print(f"epoch {epoch + 1}: held-out loss {worth:.4f} for worth, {model.move_loss(moves):.4f} for moves")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.expert_fit", description=__doc__)
    parser.add_argument("games", nargs="+", type=Path)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--out", type=Path, default=network.FILE)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    samples = read_samples(options.games)
    print(f"{len(samples.facts):,} positions", flush=True)
    model = train(samples, options.epochs, np.random.default_rng(0))
    np.savez_compressed(options.out, allow_pickle=False, **model.in_integers())


if __name__ == "__main__":
    main()
