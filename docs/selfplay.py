"""Trains a network by self-play on 6x6x4, with an actor-critic, and saves checkpoints. It needs PyTorch.

python selfplay.py --minutes 5
mnk-sweep "entrants=selfplay.py:Player:weights=checkpoints/*.pt" matchups=all-vs-ai2 boards=6x6x4 games=1000
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import mnk

BOARD, GAMES, STEPS = "6x6x4", 256, 8  # games in play at once, and their moves between two updates
CHANNELS, BLOCKS = 32, 2
LEARNING_RATE, MINIBATCHES = 2e-3, 6
TRACE = 0.7  # how far a target trusts the game's real course, rather than the critic
CLIP, ENTROPY_BONUS = 0.2, 0.03
STRAYING = 0.3  # the share of random moves; without them X finds one forced win, and all else is forgotten
CHECKPOINTS = 10


class Network(nn.Module):
    """Convolutions only, so it fits any board."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, CHANNELS, 5, padding=2)
        self.blocks = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(BLOCKS))
        self.policy = nn.Conv2d(CHANNELS, 1, 3, padding=1)
        self.value = nn.Linear(CHANNELS, 1)

    def forward(self, stones: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Each move's log-probability, and the position's worth to the side to move."""
        edges = torch.ones_like(stones[:, :1])  # beside the padding's zeros, this shows where the board ends
        features = self.first(torch.cat([stones, edges], dim=1).float()).relu()
        for block in self.blocks:
            features = features + block(features).relu()
        logits = self.policy(features).flatten(1).masked_fill(~legal, -1e9)
        return logits.log_softmax(dim=1), self.value(features.amax(dim=(2, 3))).squeeze(1).tanh()


class Player:
    """The network alone as an agent, with no search."""

    def __init__(self, weights: str) -> None:
        torch.set_num_threads(1)  # each worker has one core
        self.network = Network()
        self.network.load_state_dict(torch.load(weights))

    @torch.no_grad()
    def choose_many(self, view: mnk.env.View) -> np.ndarray:
        return self.network(torch.from_numpy(view.observation), torch.from_numpy(view.legal))[0].argmax(dim=1).numpy()


@torch.no_grad()
def play(network: Network, env: mnk.Env, view: mnk.env.View) -> tuple[mnk.env.View, list[Tensor]]:
    """Make STEPS moves in every game. Returns the next view, and the samples to learn from."""
    steps = []
    for step in range(STEPS + 1):
        stones, legal = torch.from_numpy(view.observation), torch.from_numpy(view.legal)
        log_chances, value = network(stones, legal)
        if step < STEPS:
            strays = torch.from_numpy(view.random < STRAYING)
            cells = torch.multinomial(torch.where(strays[:, None], legal.float(), log_chances.exp()), 1)
            view, reward, done = env.step(cells.squeeze(1).numpy())
            outcome = torch.from_numpy(reward), torch.from_numpy(done)
            steps.append((stones, legal, cells, log_chances.gather(1, cells), value, strays, *outcome))
    samples, ahead = [], value
    for *seen, value, strays, reward, done in reversed(steps):
        target = torch.where(done, reward, -ahead)  # what is good for the next mover is bad for this one
        samples.append([column[~strays] for column in (*seen, target, target - value)])
        ahead = torch.where(strays, value, TRACE * target + (1 - TRACE) * value)  # a random move teaches nothing
    return view, [torch.cat(column) for column in zip(*samples, strict=True)]


def learn(network: Network, optimiser: torch.optim.Optimizer, samples: list[Tensor]) -> None:
    """One pass of proximal policy optimisation."""
    for rows in torch.randperm(len(samples[0])).chunk(MINIBATCHES):
        stones, legal, cells, before, target, advantage = (column[rows] for column in samples)
        log_chances, value = network(stones, legal)
        ratio, advantage = (log_chances.gather(1, cells) - before).exp().squeeze(1), advantage / advantage.std()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        entropy = -(log_chances.exp() * log_chances).sum(dim=1)
        optimiser.zero_grad()
        ((value - target) ** 2 - gain - ENTROPY_BONUS * entropy).mean().backward()
        optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a network by self-play.")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--out", type=Path, default=Path("checkpoints"))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)

    network, env = Network(), mnk.Env(BOARD, GAMES, options.seed)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    view, moves, began = env.reset(), 0, time.monotonic()
    for checkpoint in range(1, CHECKPOINTS + 1):
        share = (checkpoint / CHECKPOINTS) ** 2  # close together at first, where it learns fastest
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1.2 - share)
        while time.monotonic() - began < 60 * options.minutes * share:
            view, samples = play(network, env, view)
            learn(network, optimiser, samples)
            moves += GAMES * STEPS
        torch.save(network.state_dict(), path := options.out / f"step_{moves}.pt")
        print(f"{time.monotonic() - began:4.0f} s  {path}", flush=True)


if __name__ == "__main__":
    main()
