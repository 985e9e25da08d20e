"""Draws time against nodes and against payload, with gnuplot."""

import subprocess
from pathlib import Path

from .summary import Row

SETUP = """\
set terminal svg size 560,380 font 'sans,13' background 'white'
set key top left Left reverse
set logscale x 2
set grid
set offsets graph 0.03, graph 0.03, 0, 0
"""


def series(rows: dict[int, Row], launcher: str) -> str:
    """One line for each point: x, and the three quartiles."""
    return "".join(f"{x} {' '.join(map(str, row.cells[launcher].quartiles_ms))}\n"
                   for x, row in rows.items() if launcher in row.medians_ms()) + "e\n"


def plot(rows: dict[int, Row], labels: str, path: Path) -> None:
    launchers = list(dict.fromkeys(name for row in rows.values() for name in row.medians_ms()))
    if len(rows) < 2 or not launchers:
        path.unlink(missing_ok=True)
        return
    curves = ", ".join(f"'-' using 1:3:2:4 with yerrorlines linewidth {3 if name == 'dconn' else 1}"
                       f" title '{name}'" for name in launchers)
    script = (f"{SETUP}{labels}\nset xtics ({', '.join(map(str, rows))})\nplot {curves}\n"
              + "".join(series(rows, name) for name in launchers))
    path.write_text(subprocess.check_output(["gnuplot"], input=script, text=True))


def draw(rows: list[Row], folder: Path) -> None:
    plot({row.measure.nodes: row for row in rows
          if row.measure.check == "modex" and not row.is_added_time},
         "set xlabel 'nodes'; set ylabel 'whole step with a modex, ms'; set yrange [0:]",
         folder / "nodes.svg")
    plot({row.measure.payload: row for row in rows if row.measure.check == "allgather"},
         "set xlabel 'bytes from each rank'; set ylabel 'first allgather, ms'; set logscale y",
         folder / "payload.svg")
