"""The ways to start a step."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .measures import Measure
from .probes import FLOOR, FLOOR_TASK, Protocol

BACKENDS = ("tcp", "ucx", "verbs", "ofi")
TUNING = ("SLURM_PMIX_DIRECT_CONN_EARLY=true", "SLURM_PMIX_FENCE=tree")
WITHOUT_UCX = "SLURM_PMIX_DIRECT_CONN_UCX=false"
HASH_STORE = "PMIX_MCA_gds=hash"
BARE_PMI2 = "BARE_PMI2=1"
# Where ranks outnumber cores, a race would otherwise measure their spinning.
YIELD = "OMPI_MCA_mpi_yield_when_idle=1"


@dataclass(frozen=True)
class Launcher:
    name: str
    plugin: str | None  # for --mpi=; None for prterun, and with `mpiexec`
    variables: tuple[str, ...] = ()
    protocols: tuple[Protocol, ...] = (Protocol.PMIX, Protocol.MPI)
    is_floor: bool = False  # a bare libpmix server
    starts_ranks: bool = False  # as the one task of its node
    mpiexec: tuple[str, ...] = ()  # a launcher for this machine alone, with its options

    @property
    def is_ours(self) -> bool:
        return self.name.startswith("dconn")

    def command(self, measure: Measure) -> list[str]:
        """Up to the program. Ranks are bound as the site has srun do it; prterun binds none."""
        if self.mpiexec:
            return ["env", YIELD, *self.mpiexec, "-n", str(measure.ranks)]
        if self.plugin is None:
            return ["prterun", "--allow-run-as-root", "--bind-to", "none", "--map-by",
                    f"ppr:{measure.ranks_each}:node:oversubscribe", "-n", str(measure.ranks),
                    "-x", "PROBE_MAY_FETCH=1", "-x", YIELD]
        mode = [BARE_PMI2] if self.is_floor and measure.protocol is Protocol.PMI2 else []
        srun = ["env", YIELD, *self.variables, *mode, "srun", f"--mpi={self.plugin}",
                f"--nodes={measure.nodes}"]
        if self.starts_ranks:
            return [*srun, f"--ntasks={measure.nodes}", "--ntasks-per-node=1",
                    f"--cpus-per-task={measure.ranks_each}", f"./{FLOOR}", "-n",
                    str(measure.ranks_each)]
        task = [f"./{FLOOR_TASK}", str(measure.ranks_each)] if self.is_floor else []
        return [*srun, f"--ntasks={measure.ranks}", f"--ntasks-per-node={measure.ranks_each}",
                *task]


# It runs `true`: what a step costs with no plugin.
BASELINE = Launcher("none", "none", protocols=())
# Only on request: anyone can connect to it.
BARE = Launcher("floor", "none", is_floor=True, starts_ranks=True)
# The same server, with Slurm starting each rank as it does for a plugin. It has PMI-2 too.
BARE_TASKS = Launcher("task floor", "none", protocols=(Protocol.PMIX, Protocol.PMI2),
                      is_floor=True)
# For full nodes. With one rank a node, the other has this store too.
BARE_HASH = Launcher("floor hash", "none", (HASH_STORE,), (Protocol.PMIX,), is_floor=True,
                     starts_ranks=True)


def stock_has_ucx() -> bool:
    """A stock plugin that was built without UCX ignores the setting, and says nothing."""
    config = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    for folders in re.findall(r"^PluginDir\s*=\s*(\S+)", config, re.MULTILINE):
        for folder in folders.split(":"):
            plugin = Path(folder, "mpi_pmix.so")
            if plugin.exists():
                return b"libucp.so" in plugin.read_bytes()
    return False


def select(wanted: re.Pattern[str]) -> list[Launcher]:
    field = [Launcher("dconn", "pmix_dconn", protocols=tuple(Protocol))]
    field += [Launcher(f"dconn {backend}", "pmix_dconn",
                       (f"DCONN_BACKEND={backend}", "DCONN_FALLBACK=no"), tuple(Protocol))
              for backend in BACKENDS]
    field += [Launcher("stock", "pmix", (WITHOUT_UCX,)),
              Launcher("tuned", "pmix", (WITHOUT_UCX, *TUNING)),
              Launcher("stock hash", "pmix", (WITHOUT_UCX, HASH_STORE)),
              Launcher("tuned hash", "pmix", (WITHOUT_UCX, HASH_STORE, *TUNING))]
    if stock_has_ucx():
        field += [Launcher("stock ucx", "pmix", ("SLURM_PMIX_DIRECT_CONN_UCX=true", *TUNING))]
    field += [Launcher("pmi2", "pmi2", protocols=(Protocol.PMI2, Protocol.MPICH)),
              Launcher("prrte", None)]
    return [each for each in field if wanted.search(each.name)] + [BASELINE]


def select_local(wanted: re.Pattern[str]) -> list[Launcher]:
    """Those that are installed. None binds its ranks."""
    mpirun = shutil.which("mpirun.openmpi") or "mpirun"
    field = [Launcher("dconn", None, protocols=tuple(Protocol), mpiexec=("dconn-mpiexec",)),
             Launcher("mpirun", None, protocols=(Protocol.MPI,),
                      mpiexec=(mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to",
                               "none")),
             Launcher("hydra", None, protocols=(Protocol.MPICH,), mpiexec=("mpiexec.hydra",))]
    return [each for each in field if wanted.search(each.name) and shutil.which(each.mpiexec[0])]


def floors_for(field: list[Launcher]) -> list[Launcher]:
    has_hash = any(HASH_STORE in each.variables for each in field)
    return [BARE, BARE_TASKS, *([BARE_HASH] if has_hash else [])]
