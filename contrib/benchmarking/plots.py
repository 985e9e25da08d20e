"""Draws ratios on full nodes, and time against nodes and against payload, with gnuplot."""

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

BARS_SETUP = """\
set xlabel 'dconn / the best rival; less is better'
set style fill solid noborder
set ytics scale 0 nomirror
set xtics nomirror
set border 3
set arrow from 1, graph 0 to 1, graph 1 nohead dashtype 2 linewidth 1.5 front
unset key
"""
AHEAD_COLOR = 0x2B7BBA
BEHIND_COLOR = 0xD9822B


def render(script: str, path: Path) -> None:
    path.write_text(subprocess.check_output(["gnuplot"], input=script, text=True))


def series(rows: dict[int, Row], launcher: str) -> str:
    """One line for each point: x, and the three quartiles."""
    return "".join(f"{x} {' '.join(map(str, row.cells[launcher].quartiles))}\n"
                   for x, row in rows.items() if launcher in row.medians()) + "e\n"


def plot(rows: dict[int, Row], labels: str, path: Path) -> None:
    launchers = list(dict.fromkeys(name for row in rows.values() for name in row.medians()))
    if len(rows) < 2 or not launchers:
        path.unlink(missing_ok=True)
        return
    curves = ", ".join(f"'-' using 1:3:2:4 with yerrorlines linewidth {3 if name == 'dconn' else 1}"
                       f" title '{name}'" for name in launchers)
    script = (f"{SETUP}{labels}\nset xtics ({', '.join(map(str, rows))})\nplot {curves}\n"
              + "".join(series(rows, name) for name in launchers))
    render(script, path)


def plot_ratios(rows: list[Row], path: Path) -> None:
    """A bar for each row that has a rival, in the table's order."""
    bars = [(row.name, rival, row.ratios()[rival]) for row in rows if (rival := row.best_rival())]
    if not bars:
        path.unlink(missing_ok=True)
        return
    data = "".join(f'"{name}" {ratio} {AHEAD_COLOR if ratio < 1 else BEHIND_COLOR}'
                   f' "{ratio:.2f} of {rival}"\n' for name, rival, ratio in bars)
    right = 1.35 * max(1, *(ratio for _, _, ratio in bars))
    render(f"set terminal svg size 860,{80 + 36 * len(bars)} font 'sans,13' background 'white'\n"
           f"{BARS_SETUP}set xrange [0:{right}]; set yrange [{len(bars) - 0.4}:-0.6]\n"
           f"$bars << END\n{data}END\n"
           "plot $bars using 2:0:(0):2:($0-0.3):($0+0.3):3:ytic(1)"
           " with boxxyerror linecolor rgb variable,"
           " $bars using ($2 > 1 ? $2 : 1):0:4 with labels left offset 0.7,0\n", path)


def draw(rows: list[Row], folder: Path) -> None:
    plot_ratios([row for row in rows if row.measure.is_full], folder / "full-nodes.svg")
    plot({row.measure.nodes: row for row in rows
          if row.measure.check == "modex" and not row.measure.is_full and not row.is_added_time},
         "set xlabel 'nodes'; set ylabel 'whole step with a modex, ms'; set yrange [0:]",
         folder / "nodes.svg")
    plot({row.measure.payload: row for row in rows if row.measure.check == "allgather"},
         "set xlabel 'bytes from each rank'; set ylabel 'first allgather, ms'; set logscale y",
         folder / "payload.svg")
