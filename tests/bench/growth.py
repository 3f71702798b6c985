"""Sets a job's cost at a small size beside that at ten times the size, and keeps the misses."""

import dataclasses
from typing import Callable, Optional

MOST_GROWTH = 12
MOST_ADDED_MEGABYTES = 128  # two workers' caches of pages fit in this
FINEST_SECONDS = 0.001  # a shorter time counts as this, since noise would decide its ratios
ENOUGH_SECONDS = 0.2  # a job is repeated until it has had so long, or MOST_RUNS
MOST_RUNS = 3
WIDTHS = (-34, -9, 9, 9, 7, 7, 6, 6, 9)


@dataclasses.dataclass
class Cost:
    seconds: float
    megabytes: float
    answer: str = ""


Job = Callable[[], Cost]


class Failure(Exception):
    """A job did not do its work, so its time says nothing."""


def least(first: Cost, second: Cost) -> Cost:
    return min(first, second, key=lambda cost: cost.seconds)


def repeat(job: Job) -> Cost:
    best = job()
    for runs in range(1, MOST_RUNS):
        if runs * best.seconds < ENOUGH_SECONDS:
            best = least(best, job())
    return best


def ratio(cost: Cost, base: Cost) -> float:
    return max(cost.seconds, FINEST_SECONDS) / max(base.seconds, FINEST_SECONDS)


def print_row(*cells: str) -> None:
    padded = (cell.rjust(width) if width > 0 else cell.ljust(-width) for cell, width in zip(cells, WIDTHS))
    print(*padded, *cells[len(WIDTHS):], flush=True)


class Report:
    def __init__(self) -> None:
        self.misses: list[tuple[float, str]] = []  # how many times over its target, and what

    def begin(self, title: str) -> None:
        print()
        print_row(title, "shape", "small ms", "large ms", "ratio", "target", "MB", "MB", "to plain")

    def measure(self, title: str, shape: str, small_job: Job, large_job: Job,
                most_growth: float = MOST_GROWTH, plain_job: Optional[Job] = None, remark: str = "") -> None:
        """plain_job does what large_job does on a plain table, and must not be faster."""
        try:
            small, large = repeat(small_job), repeat(large_job)
            plain = repeat(plain_job) if plain_job else None
            # Noise only ever adds time, so a miss gets another chance.
            if ratio(large, small) > most_growth or (plain and ratio(large, plain) > 1):
                large = least(large, repeat(large_job))
            if plain and plain.answer != large.answer:
                raise Failure("the plain table gives another answer")
        except Failure as failure:
            self.add_miss(float("inf"), f"{title}, {shape}: {failure}")
            print_row(title, shape, "FAILED")
            return
        growth, added = ratio(large, small), large.megabytes - small.megabytes
        checks = [(growth / most_growth, f"{growth:.1f} times the time for ten times the input; target {most_growth}"),
                  (added / MOST_ADDED_MEGABYTES, f"{added:.0f} MB more for ten times the input; target {MOST_ADDED_MEGABYTES}")]
        if plain:
            checks.append((ratio(large, plain), f"{large.seconds * 1e3:.1f} ms against a plain table's {plain.seconds * 1e3:.1f}"))
        missed = [self.add_miss(excess, f"{title}, {shape}: {text}") for excess, text in checks if excess > 1]
        print_row(title, shape, f"{small.seconds * 1e3:.1f}", f"{large.seconds * 1e3:.1f}", f"{growth:.1f}",
                  f"{most_growth}", f"{small.megabytes:.0f}", f"{large.megabytes:.0f}",
                  f"{ratio(large, plain):.2f}" if plain else "", "MISSED" if missed else "", remark)

    def add_miss(self, excess: float, text: str) -> None:
        self.misses.append((excess, text))

    def finish(self) -> int:
        print(f"\nMisses, worst first, as times their targets: {len(self.misses) or 'none'}")
        for excess, text in sorted(self.misses, reverse=True):
            print(f"{excess:7.2f}  {text}")
        return 1 if self.misses else 0
