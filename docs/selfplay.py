r"""A small AlphaZero: it learns Connect Four by playing itself with a tree search. It needs PyTorch.

python selfplay.py --minutes 10
mnk-sweep "entrants=selfplay.py:Player:weights=checkpoints/*.pt" matchups=all-vs-alphabeta boards=connect4 \
    openings=balanced games=200 batch_size=200
mnk-audit "selfplay.py:Player:weights=checkpoints/*.pt" --board connect4 --out accuracy
"""

import argparse
import itertools
import time
from collections import deque
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import mnk
from mnk.env import View, after

BOARD = mnk.Board("connect4")  # any other board will do
CHANNELS, BLOCKS = 32, 2
GAMES, STEPS = 256, 8  # the games in play at once, and their moves in each round
SIMULATIONS, EXPLORATION = 24, 1.5  # of the search for one move
NOISE = 0.25  # the share of the root's priors that is random, so that every move is tried now and then
TRACE = 0.8  # how far a target trusts the game's real course, rather than the search
KEPT_ROUNDS, BATCHES, BATCH_SIZE, LEARNING_RATE = 15, 40, 256, 3e-3
CHECKPOINTS = 8


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, CHANNELS, 5, padding=2)
        self.blocks = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(BLOCKS))
        self.policy = nn.Conv2d(CHANNELS, 1, 1)
        self.value = nn.Sequential(nn.Flatten(), nn.Linear(CHANNELS * BOARD.size, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, stones: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Each move's log-probability, and the position's worth to the side to move."""
        planes = torch.cat([stones, legal.view_as(stones[:, :1])], dim=1).float()
        features = self.first(planes.contiguous(memory_format=torch.channels_last)).relu()
        for block in self.blocks:
            features = features + block(features).relu()
        logits = self.policy(features).flatten(1).masked_fill(~legal, -1e9)
        return logits.log_softmax(dim=1), self.value(features).squeeze(1).tanh()

    @torch.no_grad()
    def judge(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        log_priors, worth = self(torch.from_numpy(view.observation), torch.from_numpy(view.legal))
        return log_priors.exp().numpy(), worth.numpy()


class Trees:
    """A search tree for each position of a view. Every simulation adds one node to each, and node 0 is the root."""

    def __init__(self, network: Network, view: View, simulations: int) -> None:
        self.network, self.trees = network, np.arange(len(view.legal))
        nodes = (len(self.trees), simulations + 1)
        self.stones, self.worth = np.zeros((*nodes, *view.observation.shape[1:]), np.int8), np.zeros(nodes, np.float32)
        moves = (*nodes, BOARD.size)
        self.priors, self.visits, self.totals = (np.zeros(moves, np.float32) for _ in range(3))
        self.legal, self.children = np.zeros(moves, bool), np.zeros(moves, np.int16)
        self.add_nodes(0, view)

    def add_nodes(self, node: int, view: View) -> None:
        self.stones[:, node], self.legal[:, node] = view.observation, view.legal
        self.priors[:, node], self.worth[:, node] = self.network.judge(view)

    def most_promising(self, trees: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """A move that has not been tried counts as no better and no worse than its position."""
        visits = self.visits[trees, nodes]
        means = (self.totals[trees, nodes] + self.worth[trees, nodes, None]) / (visits + 1)
        bonus = EXPLORATION * self.priors[trees, nodes] * np.sqrt(visits.sum(axis=1, keepdims=True) + 1) / (visits + 1)
        return np.where(self.legal[trees, nodes], means + bonus, -np.inf).argmax(axis=1)

    def simulate(self, new_node: int) -> None:
        """Walk down each tree to a move that leads out of it, make that move, and pass its worth back up."""
        trees, nodes, path = self.trees, np.zeros_like(self.trees), []
        last_nodes, last_cells = np.zeros_like(trees), np.zeros_like(trees)
        while len(trees):
            cells = self.most_promising(trees, nodes)
            path.append((trees, nodes, cells))
            last_nodes[trees], last_cells[trees] = nodes, cells
            children = self.children[trees, nodes, cells]
            trees, nodes = trees[children > 0], children[children > 0]

        view, reward, done = after(BOARD, self.stones[self.trees, last_nodes], last_cells)
        self.add_nodes(new_node, view)
        self.children[self.trees, last_nodes, last_cells] = np.where(done, 0, new_node)  # an ended game has no node

        worth = np.where(done, reward, -self.worth[:, new_node])
        for trees, nodes, cells in reversed(path):
            self.visits[trees, nodes, cells] += 1
            self.totals[trees, nodes, cells] += worth[trees]
            worth[trees] *= -1  # what is good for one side is bad for the other


def search(network: Network, view: View, simulations: int, noise: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """For each position, the share of the visits that each move got, and the worth of the most visited."""
    trees = Trees(network, view, simulations)
    if noise:
        random = np.random.exponential(size=view.legal.shape) * view.legal
        trees.priors[:, 0] += noise * (random / random.sum(axis=1, keepdims=True) - trees.priors[:, 0])
    for node in range(1, simulations + 1):
        trees.simulate(node)
    visits, totals = trees.visits[:, 0], trees.totals[:, 0]
    return visits / simulations, totals[trees.trees, visits.argmax(axis=1)] / visits.max(axis=1)


class Player:
    """A checkpoint as an agent."""

    def __init__(self, weights: str, simulations: int = 200) -> None:
        torch.set_num_threads(1)  # each worker has one core
        self.network, self.simulations = Network(), simulations
        self.network.load_state_dict(torch.load(weights))

    def choose_many(self, view: View) -> np.ndarray:
        return search(self.network, view, self.simulations)[0].argmax(axis=1)


def play(network: Network, env: mnk.Env, view: View) -> tuple[View, list[Tensor]]:
    """Make STEPS moves in every game. Returns the next view, and the positions with what to learn about them."""
    steps = []
    for _ in range(STEPS):
        shares, worth = search(network, view, SIMULATIONS, NOISE)
        totals = shares.cumsum(axis=1)
        cells = (totals > view.random[:, None] * totals[:, -1:]).argmax(axis=1)  # drawn in proportion to the visits
        next_view, reward, done = env.step(cells)
        steps.append((view, shares, worth, cells == shares.argmax(axis=1), reward, done))
        view = next_view
    samples, target = [], network.judge(view)[1]
    for seen, shares, worth, was_best, reward, done in reversed(steps):
        course = np.where(done, reward, -target)
        target = np.where(was_best, TRACE * course + (1 - TRACE) * worth, worth)  # an experiment proves nothing
        samples.append((seen.observation, seen.legal, shares, target))
    return view, [torch.from_numpy(np.concatenate(column)) for column in zip(*samples, strict=True)]


def learn(network: Network, optimiser: torch.optim.Optimizer, samples: list[Tensor], symmetries: np.ndarray) -> None:
    for _ in range(BATCHES):
        rows, turn = torch.randint(len(samples[0]), (BATCH_SIZE,)), symmetries[np.random.randint(len(symmetries))]
        stones, legal, shares, target = (column[rows] for column in samples)
        log_priors, worth = network(stones.flatten(2)[..., turn].view_as(stones), legal[:, turn])
        loss = (worth - target) ** 2 - (shares[:, turn] * log_priors).sum(dim=1)
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a network by self-play.")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--out", type=Path, default=Path("checkpoints"))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if any(options.out.glob("*.pt")):  # two trainings would share one curve
        folders = (Path(f"{options.out}-{number}") for number in itertools.count(2))
        options.out = next(folder for folder in folders if not folder.exists())
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    np.random.seed(options.seed)

    network, env = Network(), mnk.Env(BOARD, GAMES, options.seed)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    view, rounds, moves, began = env.reset(), deque[list[Tensor]](maxlen=KEPT_ROUNDS), 0, time.monotonic()
    for checkpoint in range(1, CHECKPOINTS + 1):
        share = (checkpoint / CHECKPOINTS) ** 2  # close together at first, where it learns fastest
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1.2 - share)
        while time.monotonic() - began < 60 * options.minutes * share:
            view, samples = play(network, env, view)
            rounds.append(samples)
            learn(network, optimiser, [torch.cat(column) for column in zip(*rounds, strict=True)], env.symmetries)
            moves += GAMES * STEPS
        torch.save(network.state_dict(), path := options.out / f"step_{moves}.pt")
        print(f"{time.monotonic() - began:4.0f} s  {path}", flush=True)


if __name__ == "__main__":
    main()
