"""Builds the programs that are timed."""

import shlex
import shutil
import subprocess
import sys
from enum import Enum
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
SOURCES = TOP / "tests/e2e/probes"
FLOOR = "bare-server"
FLOOR_TASK = "bare-task"


class Protocol(Enum):
    PMIX = "PMIx"
    PMI2 = "PMI-2"
    MPI = "Open MPI"
    MPICH = "MPICH"


def pmix_flags() -> list[str]:
    return shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "pmix"],
                                               text=True))


def compile_command(protocol: Protocol) -> list[str]:
    if protocol is Protocol.MPI:
        return [shutil.which("mpicc.openmpi") or "mpicc", "mpi-probe.c"]
    if protocol is Protocol.MPICH:
        return ["mpicc.mpich", "-D_GNU_SOURCE", "mpi-probe.c",
                str(TOP / "tests/bench/yield-ucx.c"), "-ldl"]
    if protocol is Protocol.PMI2:
        return ["cc", "pmi2-timing-probe.c", "-lpmi2"]
    return ["cc", "pmix-probe.c", "probe.c", *pmix_flags()]


def build(folder: Path) -> dict[Protocol, Path]:
    """Leaves out, with a word, a probe whose library is not installed."""
    built = {}
    for protocol in Protocol:
        program = folder / f"{protocol.name.lower()}-probe"
        try:
            subprocess.run([*compile_command(protocol), "-O2", "-o", program], cwd=SOURCES,
                           check=True)
            built[protocol] = program
        except (OSError, subprocess.CalledProcessError):
            print(f"left out: the probe for {protocol.value} does not build", file=sys.stderr)
    return built


def build_floor(folder: Path) -> None:
    sources = [f"tests/bench/{name}.c" for name in (FLOOR, "bare-pmix", "bare-pmi2", "ranks")]
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-Iinclude", "-Isrc", "-o", folder / FLOOR,
                    *sources, "src/lib/coll/schedule.c", *pmix_flags()], cwd=TOP, check=True)
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-static", "-o", folder / FLOOR_TASK,
                    f"tests/bench/{FLOOR_TASK}.c"], cwd=TOP, check=True)
