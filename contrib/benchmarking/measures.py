"""What is measured."""

from dataclasses import dataclass

from .probes import Protocol

HELLO_NODES = 8
HELLO_RANKS_EACH = 8

FULL_NODES = 4
FULL_RANKS_EACH = (64, 128)
FULL_PAYLOAD = 1024
MPI_NODES = 2
ALLTOALL_RANKS_EACH = 32
PMI_RANKS_EACH = 64
LOCAL_RANKS = 8


@dataclass(frozen=True)
class Measure:
    check: str  # the probe's first argument
    nodes: int
    payload: int = 256
    ranks_each: int = 1
    protocol: Protocol | None = None  # None for PMIx, or PMI-2 where a launcher has only that
    is_full: bool = False  # one of the measures of full nodes
    is_local: bool = False  # on this machine, with no Slurm

    @property
    def is_whole_step(self) -> bool:
        """Else the probe prints the figure."""
        return self.check in ("modex", "hello", "alltoall", "true")

    @property
    def unit(self) -> str:
        return "KiB" if self.check == "memory" else "ms"

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_each

    @property
    def work(self) -> str:
        if self.protocol and self.protocol is not Protocol.PMIX:
            return f"{self.protocol.value} {self.check}"
        if self.check == "memory":
            return f"KiB a rank after modex {self.payload}"
        if self.check == "allgather" or self.is_full:
            return f"{self.check} {self.payload}"
        return self.check

    @property
    def name(self) -> str:
        if self.is_local:
            return f"{self.work}, {self.ranks} ranks"
        each = f" of {self.ranks_each} ranks" if self.ranks_each > 1 else ""
        return f"{self.work}, {self.nodes} nodes{each}"


def doubling(most: int) -> list[int]:
    return [2**power for power in range(1, (most - 1).bit_length())] + [most]


def filling(cpus: int) -> list[int]:
    """The default ranks of a full node with that many CPUs. One rank does not make a full node."""
    return sorted({min(each, cpus) for each in FULL_RANKS_EACH} - {1})


def full_nodes(nodes: int, rank_counts: list[int]) -> list[Measure]:
    if not rank_counts:
        return []
    most = rank_counts[-1]
    return [
        *(Measure(check, nodes, FULL_PAYLOAD, each, Protocol.PMIX, is_full=True)
          for check in ("modex", "memory") for each in rank_counts),
        Measure("alltoall", MPI_NODES, ranks_each=min(most, ALLTOALL_RANKS_EACH),
                protocol=Protocol.MPI, is_full=True),
        Measure("modex", nodes, ranks_each=min(most, PMI_RANKS_EACH), protocol=Protocol.PMI2,
                is_full=True),
        Measure("hello", MPI_NODES, ranks_each=min(most, PMI_RANKS_EACH),
                protocol=Protocol.MPICH, is_full=True),
    ]


def local(rank_counts: list[int]) -> list[Measure]:
    """`true` shows the launcher's own cost, and each library the cost with MPI_Init."""
    works = (("true", None), ("hello", Protocol.MPI), ("hello", Protocol.MPICH))
    return [Measure(check, 1, ranks_each=ranks, protocol=protocol, is_local=True)
            for ranks in rank_counts for check, protocol in works]


def plan(node_counts: list[int], rank_counts: list[int], payloads: list[int]) -> list[Measure]:
    most = node_counts[-1]
    return [
        *full_nodes(min(most, FULL_NODES), rank_counts),
        *(Measure("modex", nodes) for nodes in node_counts),
        Measure("barrier", most),
        *(Measure("allgather", most, payload) for payload in payloads),
        Measure("dmodex", most, protocol=Protocol.PMIX),
        Measure("hello", min(most, HELLO_NODES), ranks_each=HELLO_RANKS_EACH,
                protocol=Protocol.MPI),
    ]
