"""Runs a command and accounts for it and for every process that it leaves behind."""

import contextlib
import ctypes
import dataclasses
import glob
import os
import subprocess
import tempfile
import time

PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@dataclasses.dataclass
class Run:
    output: str
    seconds: float  # until the command itself ended
    cpu_ns: float  # of all its processes
    megabytes: float  # if watched: the most that the peak sizes of those alive at one time came to
    largest_megabytes: float  # the peak size of its largest process, and at least that of this one
    status: int


def descendants(pid):
    found = []
    for path in glob.glob(f"/proc/{pid}/task/*/children"):
        try:
            with open(path, encoding="ascii") as children:
                found += [int(child) for child in children.read().split()]
        except OSError:
            continue
    return found + [pid for child in found for pid in descendants(child)]


def peak_kilobytes(pid):
    try:
        with open(f"/proc/{pid}/status", encoding="utf-8") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    except (OSError, StopIteration):
        return 0


def cpu_ns_so_far(pids):
    """For a daemon, which is still running when the command has ended."""
    total = 0
    for path in (path for pid in pids for path in glob.glob(f"/proc/{pid}/task/*/schedstat")):
        with contextlib.suppress(OSError), open(path, encoding="ascii") as schedstat:
            total += int(schedstat.read().split()[0])
    return total


def wait_for_orphans(daemons=()):
    """Returns what each of them used."""
    usages = []
    while left := [pid for pid in descendants(os.getpid()) if pid not in daemons]:
        usages.append(os.wait4(left[0], 0)[2])
    return usages


def run(command, folder, env=None, daemons=(), watch_memory=False):
    """Orphans come to this process, so a detached recorder's time is counted too."""
    kilobytes = 0
    cpu_ns = -cpu_ns_so_far(daemons)
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env={**os.environ, **(env or {})},
                                   stdout=output, stderr=subprocess.DEVNULL)
        while watch_memory and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            kilobytes = max(kilobytes, sum(map(peak_kilobytes, descendants(os.getpid()))))
            time.sleep(0.001)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        usages = [usage, *wait_for_orphans(daemons)]
        cpu_ns += cpu_ns_so_far(daemons) + sum(u.ru_utime + u.ru_stime for u in usages) * 1e9
        output.seek(0)
        return Run(output.read(), seconds, cpu_ns, kilobytes / 1024,
                   max(u.ru_maxrss for u in usages) / 1024, os.waitstatus_to_exitcode(process.returncode))


def print_table(heading, rows):
    rows = [[str(cell) for cell in row] for row in (heading, ["---"] * len(heading), *rows)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for row in rows:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |", flush=True)
