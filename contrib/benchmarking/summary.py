"""Turns samples into medians, spreads and ratios, as a table and as JSON."""

from dataclasses import dataclass
from statistics import median, quantiles

from .launchers import BASELINE
from .measures import Measure
from .race import Result

# Each ratio is that of dconn's default settings to the best of some launchers.
RIVALS = {
    "stock": ("stock", "tuned", "stock hash", "tuned hash"),
    "pmi2": ("pmi2",),
    "prrte": ("prrte",),
    "mpirun": ("mpirun",),
    "hydra": ("hydra",),
    "floor": ("floor", "floor hash"),
    "task floor": ("task floor",),
}


@dataclass(frozen=True)
class Cell:
    samples: list[float]
    failures: list[str]

    @property
    def quartiles(self) -> list[float]:
        if len(self.samples) < 2:
            return self.samples * 3
        return quantiles(self.samples, method="inclusive")

    def __str__(self) -> str:
        failed = f"{len(self.failures)} failed" if self.failures else ""
        if not self.samples:
            return failed
        low, middle, high = self.quartiles
        digits = 0 if middle >= 100 else 1
        return f"{middle:.{digits}f} ({low:.{digits}f}–{high:.{digits}f}) {failed}".strip()


@dataclass(frozen=True)
class Row:
    measure: Measure
    cells: dict[str, Cell]  # by launcher
    is_added_time: bool = False

    @property
    def name(self) -> str:
        return ("added to " if self.is_added_time else "") + self.measure.name

    def medians(self) -> dict[str, float]:
        return {name: median(cell.samples) for name, cell in self.cells.items()
                if cell.samples}

    def ratios(self) -> dict[str, float]:
        medians = self.medians()
        best = {rival: min((medians[name] for name in names if name in medians), default=0)
                for rival, names in RIVALS.items()}
        return {rival: medians["dconn"] / figure for rival, figure in best.items()
                if "dconn" in medians and figure > 0}

    def best_rival(self) -> str | None:
        """The floors are yardsticks, and no rivals."""
        ratios = {rival: ratio for rival, ratio in self.ratios().items() if "floor" not in rival}
        return max(ratios, key=lambda rival: ratios[rival]) if ratios else None


def added_time(row: Row) -> Row:
    base = row.medians()[BASELINE.name]
    cells = {name: Cell([sample - base for sample in cell.samples], cell.failures)
             for name, cell in row.cells.items() if name != BASELINE.name}
    return Row(row.measure, cells, is_added_time=True)


def rows_of(results: list[Result]) -> list[Row]:
    rows: dict[Measure, Row] = {}
    for result in results:
        row = rows.setdefault(result.measure, Row(result.measure, {}))
        row.cells[result.launcher.name] = Cell(result.samples, result.failures)
    based = [row for row in rows.values() if BASELINE.name in row.medians()]
    listed = list(rows.values())
    if based:
        listed.insert(listed.index(based[-1]) + 1, added_time(based[-1]))
    return listed


def table(rows: list[Row]) -> str:
    launchers = list(dict.fromkeys(name for row in rows for name in row.cells))
    rivals = list(dict.fromkeys(rival for row in rows for rival in row.ratios()))
    lines = [["ms, unless KiB: median (quartiles)", *launchers,
              *(f"dconn / {rival}" for rival in rivals)]]
    for row in rows:
        ratios = {rival: f"{ratio:.2f}" for rival, ratio in row.ratios().items()}
        lines.append([row.name, *(str(row.cells.get(name, "-")) for name in launchers),
                      *(ratios.get(rival, "-") for rival in rivals)])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def cell_as_json(cell: Cell, unit: str) -> dict[str, object]:
    return {f"median_{unit}": median(cell.samples) if cell.samples else None,
            f"quartiles_{unit}": cell.quartiles[::2], f"samples_{unit}": cell.samples,
            "failures": cell.failures}


def as_json(rows: list[Row]) -> list[dict[str, object]]:
    return [{
        "name": row.name, "check": row.measure.check, "nodes": row.measure.nodes,
        "ranks": row.measure.ranks, "bytes": row.measure.payload, "ratios": row.ratios(),
        "full_nodes": row.measure.is_full,
        "launchers": {name: cell_as_json(cell, row.measure.unit.lower())
                      for name, cell in row.cells.items()},
    } for row in rows]
