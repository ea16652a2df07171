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
    workload = result.cell.workload
    return result.median.wall if workload.startup or workload.paced else result.median.cpu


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
            best = min(peers, key=cost)
            wall_ratio = min(peer.median.wall for peer in peers) / ours.median.wall
            target = ours.cell.target(contender.group, contender.asynchronous, best.reconnected)
            comparisons.append(Comparison(ours, cost(best) / cost(ours), wall_ratio, target))
    return comparisons
