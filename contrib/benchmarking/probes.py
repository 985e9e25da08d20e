"""Builds the programs that are timed."""

import shlex
import shutil
import subprocess
import sys
from enum import Enum
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "tests/e2e/probes"


class Protocol(Enum):
    PMIX = "PMIx"
    PMI2 = "PMI-2"
    MPI = "Open MPI"


def compile_command(protocol: Protocol) -> list[str]:
    if protocol is Protocol.MPI:
        return [shutil.which("mpicc.openmpi") or "mpicc", "mpi-probe.c"]
    if protocol is Protocol.PMI2:
        return ["cc", "pmi2-timing-probe.c", "-lpmi2"]
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "pmix"], text=True)
    return ["cc", "pmix-probe.c", "probe.c", *shlex.split(flags)]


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
