"""What is timed."""

from dataclasses import dataclass

HELLO_NODES = 8
HELLO_RANKS_EACH = 8


@dataclass(frozen=True)
class Measure:
    check: str  # the probe's first argument
    nodes: int
    payload: int = 256
    ranks_each: int = 1

    @property
    def is_whole_step(self) -> bool:
        """Else the probe prints the figure."""
        return self.check in ("modex", "hello")

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_each

    @property
    def name(self) -> str:
        what = f"allgather {self.payload}" if self.check == "allgather" else self.check
        each = f" of {self.ranks_each} ranks" if self.ranks_each > 1 else ""
        return f"{what}, {self.nodes} nodes{each}"


def doubling(most: int) -> list[int]:
    return [2**power for power in range(1, (most - 1).bit_length())] + [most]


def plan(node_counts: list[int], payloads: list[int]) -> list[Measure]:
    most = node_counts[-1]
    return [
        *(Measure("modex", nodes) for nodes in node_counts),
        Measure("barrier", most),
        *(Measure("allgather", most, payload) for payload in payloads),
        Measure("dmodex", most),
        Measure("hello", min(most, HELLO_NODES), ranks_each=HELLO_RANKS_EACH),
    ]
