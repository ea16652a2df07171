"""Which contenders run which cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from .contenders import CONTENDERS, Contender
from .scale import CHECKS, Check
from .workloads import ERAS, OVER_TLS, WORKLOADS, Cell

# After the opening, the eras differ by a few fields. One workload is enough to show both.
IN_BOTH_ERAS = {("small", "stdio"), ("small", "json")}


@dataclass(frozen=True)
class Selection:
    """An empty filter means the default."""

    languages: Sequence[str] = ()
    contenders: Sequence[str] = ()
    workloads: Sequence[str] = ()
    eras: Sequence[str] = ()
    transports: Sequence[str] = ()

    def _contenders(self) -> list[Contender]:
        named = [each for each in CONTENDERS if each.name in self.contenders or not self.contenders]
        if not self.languages:
            return named
        groups = {each.group for each in CONTENDERS if each.language in self.languages}
        return [
            each
            for each in named
            if each.language in self.languages or (each.role != "mcpdual" and each.group in groups)
        ]

    def groups(self) -> list[str]:
        return list(dict.fromkeys(each.group for each in self._contenders()))

    def cells(self, group: str) -> Iterator[tuple[Cell, list[Contender]]]:
        """Those that a language runs on its own."""
        return (entry for entry in self._cells(group) if not entry[0].workload.paced)

    def paced_cells(self) -> list[tuple[Cell, list[Contender]]]:
        """Those that all languages run together."""
        return [entry for group in self.groups() for entry in self._cells(group) if entry[0].workload.paced]

    def _cells(self, group: str) -> Iterator[tuple[Cell, list[Contender]]]:
        members = [each for each in self._contenders() if each.group == group]
        for workload in WORKLOADS:
            if self.workloads and workload.name not in self.workloads:
                continue
            for era, transport in product(self.eras or ERAS, self.transports or workload.transports):
                cell = Cell(workload, era, transport)
                wanted = self.eras or era == _newest_era(group) or (workload.name, transport) in IN_BOTH_ERAS
                able = [each for each in members if each.excuse(cell) is None]
                if wanted and able and _is_possible(cell):
                    yield cell, able

    def checks(self) -> Iterator[tuple[Check, str, str, list[Contender]]]:
        """They are mcpdual's promises, so others run them only when named."""
        chosen = [each for each in self._contenders() if each.role == "mcpdual" or each.name in self.contenders]
        for check, era in product(CHECKS, self.eras or ERAS[:1]):
            able = [
                each
                for each in chosen
                if not {era, check.name} & each.cannot.keys() and check.only in (None, each.name)
            ]
            named = check.name in self.workloads
            able = [each for each in able if named or (each.role == "mcpdual" and not self.workloads)]
            for transport in check.transports:
                if able and (transport in self.transports or not self.transports):
                    yield check, era, transport, able


def _newest_era(group: str) -> str:
    peers = [each for each in CONTENDERS if (each.group, each.role) == (group, "peer")]
    return next(era for era in ERAS if all(era not in peer.cannot for peer in peers))


def _is_possible(cell: Cell) -> bool:
    if cell.workload.paced:
        return cell.transport in OVER_TLS
    name = cell.workload.name
    needs_stream = name in ("progress", "listen")
    return not (needs_stream and cell.transport not in ("stdio", "sse")) and (name, cell.era) != ("listen", "legacy")
