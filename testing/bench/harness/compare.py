"""Holds each of mcpdual's results against the best of its peer's."""

from collections.abc import Sequence
from dataclasses import dataclass

from .measure import Result


@dataclass(frozen=True)
class Comparison:
    result: Result
    # The peer's cost divided by ours.
    ratio: float
    wall_ratio: float
    target: float

    @property
    def misses(self) -> bool:
        return self.ratio < self.target

    @property
    def slower(self) -> bool:
        return self.wall_ratio < 1


def cost(result: Result) -> float:
    return result.median.wall if result.cell.workload.startup else result.median.cpu


def compare(results: Sequence[Result]) -> list[Comparison]:
    comparisons = []
    for ours in results:
        contender = ours.contender
        peers = [
            other
            for other in results
            if (other.cell, other.contender.group, other.contender.role) == (ours.cell, contender.group, "peer")
        ]
        if contender.role == "mcpdual" and peers:
            ratio = min(map(cost, peers)) / cost(ours)
            wall_ratio = min(peer.median.wall for peer in peers) / ours.median.wall
            target = ours.cell.target(contender.group, contender.asynchronous)
            comparisons.append(Comparison(ours, ratio, wall_ratio, target))
    return comparisons
