"""Runs the steps, in turns."""

import re
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .launchers import BARE_HASH, BARE_TASKS, BASELINE, Launcher
from .measures import Measure
from .probes import Protocol

# A launcher that has failed this often at a measure gets no more turns at it. Nor does one
# that has hit the time limit once.
MOST_FAILURES = 2


class StepFailed(Exception):
    pass


class StepTimedOut(StepFailed):
    pass


@dataclass
class Result:
    launcher: Launcher
    measure: Measure
    samples: list[float] = field(default_factory=list)  # in the measure's unit
    failures: list[str] = field(default_factory=list)
    is_out: bool = False


@dataclass(frozen=True)
class Track:
    probes: dict[Protocol, Path]
    folder: Path
    limit_s: int

    def program(self, launcher: Launcher, measure: Measure) -> list[str] | None:
        """None if the launcher has no such service, or its probe was not built."""
        if measure.check == "true":
            return ["true"]
        if launcher is BASELINE:
            return ["true"] if measure.check == "modex" and not measure.is_full else None
        if launcher.is_floor and measure.check == "dmodex":
            return None
        if launcher in (BARE_HASH, BARE_TASKS) and not measure.is_full:
            return None
        for protocol in [measure.protocol] if measure.protocol else [Protocol.PMIX, Protocol.PMI2]:
            if protocol in launcher.protocols and protocol in self.probes:
                return [str(self.probes[protocol]), measure.check, str(measure.payload)]
        return None

    def sample(self, launcher: Launcher, measure: Measure) -> float:
        program = self.program(launcher, measure) or []
        command = launcher.command(measure) + program
        start = time.perf_counter()
        step = subprocess.run(["timeout", "--kill-after=10", str(self.limit_s), *command],
                              cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, errors="replace")
        whole_ms = (time.perf_counter() - start) * 1000
        if whole_ms >= self.limit_s * 1000:
            raise StepTimedOut(f"still running after {self.limit_s} s")
        passed = (program == ["true"]
                  or f"ok {measure.check}, {measure.ranks} ranks" in step.stdout)
        if step.returncode or not passed:
            words = (step.stderr + step.stdout).strip().partition("\n")[0]
            raise StepFailed(f"status {step.returncode}: {words}")
        if measure.is_whole_step:
            return whole_ms
        if measure.unit == "KiB":
            return float(re.findall(r"_kib (\d+)", step.stdout)[0])
        return float(re.findall(r"_us (\d+)", step.stdout)[0]) / 1000


def qualify(track: Track, launchers: list[Launcher], nodes: int) -> list[Launcher]:
    """Those that can run a step. It also warms the caches for them."""
    qualified = []
    for launcher in launchers:
        trial = Measure("true" if launcher.mpiexec else "modex", nodes,
                        is_full=launcher in (BARE_HASH, BARE_TASKS))
        try:
            if track.program(launcher, trial):
                track.sample(launcher, trial)
                qualified.append(launcher)
        except StepFailed as failure:
            print(f"left out: {launcher.name} ({failure})", file=sys.stderr)
    return qualified


def take_turn(track: Track, result: Result) -> None:
    try:
        if not result.is_out:
            result.samples.append(track.sample(result.launcher, result.measure))
    except StepFailed as failure:
        result.failures.append(str(failure))
        result.is_out = isinstance(failure, StepTimedOut) or len(result.failures) >= MOST_FAILURES
        print(f"failed: {result.launcher.name}, {result.measure.name} ({failure})", file=sys.stderr)


def run(track: Track, launchers: list[Launcher], measures: list[Measure],
        rounds: int) -> list[Result]:
    """The order turns each round, so that none always starts while the same one is cleaning up."""
    heats = [[Result(launcher, measure) for launcher in launchers
              if track.program(launcher, measure)] for measure in measures]
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for heat in filter(None, heats):
            first = number % len(heat)
            order = heat[first:] + heat[:first]
            for result in reversed(order) if number % 2 else order:
                take_turn(track, result)
    return [result for heat in heats for result in heat]
