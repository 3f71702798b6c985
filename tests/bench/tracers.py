"""Kymo and its peers: how each builds a workload, records it and reads the result."""

import glob
import json
import os
import re
import shutil
import subprocess
import time

import measuring

HERE = os.path.dirname(os.path.abspath(__file__))
INCLUDE = f"-I{HERE}/../../include"


def package_flags(name):
    found = subprocess.run(["pkg-config", "--cflags", "--libs", name], capture_output=True, text=True, check=False)
    return found.stdout.split() if found.returncode == 0 else None


class Untraced:
    """A build that records nothing; the others add to it."""

    compiler = "cc"
    daemons = ()

    def __init__(self, name, flags, scratch):
        self.name, self.flags, self.scratch = name, flags, scratch
        self.folder = f"{scratch}/out"
        self.programs = {}

    def build(self, source):
        if source not in self.programs:
            program = f"{self.scratch}/{self.name}-{id(self)}-{len(self.programs)}"
            subprocess.run([self.compiler, "-O2", "-D_GNU_SOURCE", source, "-o", program, "-pthread", *self.flags], check=True)
            self.programs[source] = program
        return self.programs[source]

    def launch(self, command, **options):
        return measuring.run(command, self.folder, daemons=self.daemons, **options)

    def record(self, command, **options):
        return self.launch(command, **options)

    def run(self, source, shape, threads, count, **options):
        program = self.build(source)
        shutil.rmtree(self.folder, ignore_errors=True)
        os.mkdir(self.folder)
        return self.record([program, shape, str(threads), str(count)], **options)

    def files(self):
        return [path for path in glob.glob(f"{self.folder}/**", recursive=True) if os.path.isfile(path)]

    def total_command(self):
        """The command that opens the last trace and totals it by name, or None."""
        return None

    def count_blocks(self, output):
        """How many empty blocks that command found."""
        return None


class Kymo(Untraced):
    def __init__(self, build, scratch):
        library = f"{build}/sdk/probe"
        super().__init__("Kymo", [INCLUDE, f"-L{library}", f"-Wl,-rpath,{library}", "-lkymo"], scratch)
        self.kymo = f"{build}/viewer/cli/kymo"

    def record(self, command, through_cli=False, **options):
        if through_cli:
            return self.launch([self.kymo, "record", "-o", "run.kymo", "--", *command], **options)
        return self.launch(command, env={"KYMO_OUTPUT": "run.kymo"}, **options)

    def total_command(self):
        return [self.kymo, "report", "--format", "json", "run.kymo"]

    def count_blocks(self, output):
        return sum(row["count"] for row in json.loads(output) if row["name"] in ("empty", "flat"))

    def query(self, sql):
        answer = self.launch([self.kymo, "sql", "--format", "json", "run.kymo", sql]).output
        return next(iter(json.loads(answer)[0].values()))


class Listening(Kymo):
    def record(self, command, **options):
        return self.launch(command, env={"KYMO_LISTEN": "1"}, **options)


class Watched(Kymo):
    """Recorded, while a client follows it as the window does."""

    def __init__(self, build: str, scratch: str, via: bool = False) -> None:
        super().__init__(build, scratch)
        self.watcher = [f"{build}/tests/cost-watcher", *(["--via", f"env PATH={os.path.dirname(self.kymo)}"] if via else [])]

    def record(self, command, tells_lag=False, **options):
        env = {"KYMO_OUTPUT": "run.kymo", **({"WATCHER_LAG": "1"} if tells_lag else {})}
        return self.launch([*self.watcher, *command], env=env, **options)


class Sysprof(Untraced):
    def __init__(self, scratch):
        flags = package_flags("sysprof-capture-4")
        super().__init__("Sysprof", flags and ["-DBLOCKS_ONLY", f"-I{HERE}/peers/sysprof", *flags], scratch)

    def total_command(self):
        return [self.build(f"{HERE}/peers/sysprof/total.c"), *self.files()]

    def count_blocks(self, output):
        return int(output.split()[0])


class Uftrace(Untraced):
    def __init__(self, scratch):
        super().__init__("uftrace", shutil.which("uftrace") and ["-DBARE", "-pg"], scratch)

    def record(self, command, **options):
        return self.launch(["uftrace", "record", "--no-libcall", "--no-event", *command], **options)

    def total_command(self):
        return ["uftrace", "report", "--no-pager", "-f", "call"]

    def count_blocks(self, output):
        return sum(map(int, re.findall(r"(\d+) +(?:empty|flat)\b", output)))


class XRay(Untraced):
    compiler = "clang"

    def __init__(self, scratch):
        start = f"{scratch}/xray-fdr.o"
        works = shutil.which("clang++") and subprocess.run(
            ["clang++", "-O2", "-c", f"{HERE}/peers/xray-fdr.cpp", "-o", start], stderr=subprocess.DEVNULL, check=False).returncode == 0
        flags = ["-DBARE", "-fxray-instrument", "-fxray-instruction-threshold=1", start, "-lstdc++"]
        super().__init__("XRay", flags if works else None, scratch)


class Lttng(Untraced):
    def __init__(self, scratch):
        flags = shutil.which("lttng-sessiond") and package_flags("lttng-ust")
        super().__init__("LTTng", flags and ["-DBLOCKS_ONLY", "-DLTTNG_UST_TRACEPOINT_CREATE_PROBES", "-DLTTNG_UST_TRACEPOINT_DEFINE",
                                             f"-I{HERE}/peers/lttng", *flags], scratch)

    def control(self, *words):
        return subprocess.run(["lttng", "--no-sessiond", *words], env={**os.environ, "LTTNG_HOME": self.scratch},
                              capture_output=True, check=False).returncode == 0

    def record(self, command, **options):
        """With a daemon of its own for each run, so that no other tracer's figures include it."""
        env = {"LTTNG_HOME": self.scratch, "LTTNG_UST_ALLOW_BLOCKING": "1"}
        with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"], env={**os.environ, **env}) as daemon:
            try:
                while daemon.poll() is None and not self.control("create", "bench", "--output", self.folder):
                    time.sleep(0.02)
                if not (self.control("enable-channel", "-u", "--blocking-timeout=inf", "--subbuf-size=1M", "blocks") and
                        self.control("enable-event", "-u", "-c", "blocks", "bench:*") and self.control("start")):
                    raise RuntimeError("LTTng would not start a session; is its daemon running already?")
                self.daemons = measuring.descendants(os.getpid())
                return self.launch(command, env=env, **options)
            finally:
                self.daemons = ()
                self.control("destroy", "bench")
                daemon.terminate()


def installed_peers(scratch, kinds=(XRay, Lttng, Uftrace, Sysprof)):
    peers = [kind(scratch) for kind in kinds]
    for peer in peers:
        if not peer.flags:
            print(f"{peer.name} is not installed; skipped")
    return [peer for peer in peers if peer.flags]
