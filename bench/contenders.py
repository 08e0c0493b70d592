"""Runs and measures bench/load under each contender.

A contender is a library or configuration that the benchmarks compare, such as "openblas", "blasmux" or "nvblas".
"""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
REPEATS = int(os.environ.get("REPEATS", "0"))
SIMULATED = os.environ.get("BLASMUX_DEVICE", "").startswith("sim")
SCOPE = f"bench-{os.getpid()}"
SCRATCH = tempfile.TemporaryDirectory(prefix="bench-")

# Two configurations of NVBLAS. Each is the faster on some rows, and a row reports the faster.
NVBLAS_SETTINGS = {
    "nvblas": "NVBLAS_TILE_DIM 2048",
    "nvblas-pinned": "NVBLAS_TILE_DIM 4096\nNVBLAS_AUTOPIN_MEM_ENABLED",
}
# A measurement that takes longer than this is not repeated, unless it is of blasmux.
LONG_SECONDS = 1.5


def environment(contender, scope=SCOPE):
    """The environment that runs a program under a contender. A name that ends in +mps also uses mps()'s daemon."""
    env = {key: value for key, value in os.environ.items() if key != "OPENBLAS_CORETYPE"}
    name, _, mps = contender.partition("+")
    env["CUDA_MPS_PIPE_DIRECTORY"] = f"{SCRATCH.name}/{'mps' if mps else 'no-mps'}"
    env["CUDA_MPS_LOG_DIRECTORY"] = SCRATCH.name
    if name.startswith("blasmux"):
        env.update(LD_PRELOAD=str(BUILD / "lib/libblasmux.so"), BLASMUX_SCOPE=scope, BLASMUX_IDLE_EXIT="10min")
        if name.startswith("blasmux-gpu"):
            env["BLASMUX_MODE"] = "gpu"
    elif name == "private":
        env["LD_PRELOAD"] = str(BUILD / "bench/libprivate.so")
    elif name in NVBLAS_SETTINGS:
        config = Path(SCRATCH.name, name + ".conf")
        config.write_text(
            f"NVBLAS_LOGFILE {SCRATCH.name}/nvblas.log\nNVBLAS_CPU_BLAS_LIB libopenblas.so.0\n"
            f"NVBLAS_GPU_LIST ALL\n{NVBLAS_SETTINGS[name]}\n"
        )
        env.update(LD_PRELOAD=f"{os.environ['CUDA_LIB']}/libnvblas.so", NVBLAS_CONFIG_FILE=str(config))
    return env


def blasmux(command, env):
    """Runs a blasmux command in a contender's scope, and returns its output."""
    env = {key: value for key, value in env.items() if key != "LD_PRELOAD"}
    return subprocess.run([BUILD / "bin/blasmux", *command], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextlib.contextmanager
def server(scope=SCOPE, **settings):
    """Starts a server, yields the environment that uses it, and stops it afterwards."""
    env = environment("blasmux", scope) | settings
    blasmux(["explain", "dgemm", "1024"], env)
    try:
        yield env
    finally:
        blasmux(["stop"], env)


@contextlib.contextmanager
def mps():
    """An MPS daemon of our own, which only the +mps contenders can reach."""
    env = environment("+mps")
    os.makedirs(env["CUDA_MPS_PIPE_DIRECTORY"], exist_ok=True)
    subprocess.run(["nvidia-cuda-mps-control", "-d"], env=env, check=True)
    try:
        yield
    finally:
        subprocess.run(["nvidia-cuda-mps-control"], input="quit\n", text=True, env=env, check=False)


@contextlib.contextmanager
def hog():
    """Runs another program, which keeps the GPU saturated with its own kernels."""
    with subprocess.Popen([BUILD / "bench/ceilings", "hog"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment("")) as load:
        assert load.stdout.readline(), "the foreign load has not started"
        yield


class Team(contextlib.AbstractContextManager):
    """The bench/load processes of one contender. They start each measurement together, and share the cores equally."""

    def __init__(self, contender, shape, scope=SCOPE, **settings):
        cores = sorted(os.sched_getaffinity(0))
        threads = 1 if shape.bound else max(1, len(cores) // (shape.processes * shape.threads))
        env = environment(contender, scope) | settings | {"OPENBLAS_NUM_THREADS": str(threads)}
        command = [BUILD / "bench/load", str(shape.threads)] + ["blasmux_malloc"] * contender.endswith("-malloc")
        if shape.bound:
            env.update({"BLASMUX_BORROW_CORES": "off"} if shape.bound == "cpuset" else {})
            command = ["taskset", "-c", str(cores[-1]), "env", f"LD_PRELOAD={env.pop('LD_PRELOAD', '')}"] + command
        self.contender = contender
        self.may_spin = threads > 1 and contender == "openblas"
        self.members = [
            subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=SCRATCH.name,
                             stderr=subprocess.DEVNULL if contender.startswith("nvblas") else None)
            for _ in range(shape.processes)
        ]
        if contender in ("blasmux", "blasmux-malloc"):
            self.connect(shape, env)

    def connect(self, shape, env):
        """Makes large calls until every thread has a channel.

        Small calls connect only in the background, so their rows would otherwise be measured partly on the CPU.
        """
        self.ask("row dgemm NN 1024 1024 1024 0")
        for _ in range(30):
            self.ask("go 0.15")
            servers = json.loads(blasmux(["status", "--json"], env))["servers"]
            if sum(found["channels"] for found in servers) >= shape.processes * shape.threads:
                break

    def tell(self, line):
        for member in self.members:
            member.stdin.write(line + "\n")
            member.stdin.flush()

    def listen(self):
        """Waits for each member's answer, and returns their rates in flops per second."""
        rates = []
        for member in self.members:
            while not (line := member.stdout.readline()).startswith("rate "):
                if not line:
                    raise ChildProcessError(f"{self.contender} has crashed or given a wrong result")
            rates.append(float(line.split()[1]))
        return rates

    def ask(self, line):
        self.tell(line)
        return self.listen()

    def run(self, seconds):
        """Each member's rate, and the time that the run took."""
        start = time.monotonic()
        return self.ask(f"go {seconds}"), time.monotonic() - start

    def __exit__(self, *error):
        for member in self.members:
            with contextlib.suppress(BrokenPipeError):
                member.stdin.close()
        for member in self.members:
            member.wait()


def measure(teams, command, seconds):
    """Measures each team REPEATS times, or three. Teams take turns, so that drift in the machine's speed affects all.

    Returns for each contender its median rate, all its rates, and its unevenness: the fraction by which the slowest
    member fell behind the fastest in the median run.
    """
    runs = {team: [] for team in teams}
    waiting = list(teams)
    for team in teams:
        team.ask(command)
    for turn in range(REPEATS or 3):
        for team in list(waiting):
            # A warm-up run. It wakes the server, and lasts until another team's OpenBLAS threads have stopped spinning.
            if turn == 0 or len(teams) > 1:
                threads_spin = any(other.may_spin for other in teams)
                rates, taken = team.run(0.15 if turn == 0 or threads_spin else 0.02)
                # OpenBLAS needs no warm-up, so a long warm-up run serves as its measurement.
                if taken > LONG_SECONDS and team.contender == "openblas":
                    runs[team].append(rates)
                    waiting.remove(team)
                    continue
            rates, taken = team.run(seconds)
            runs[team].append(rates)
            if taken > LONG_SECONDS and not team.contender.startswith("blasmux"):
                waiting.remove(team)
    results = {}
    for team, rates in runs.items():
        middle = sorted(rates, key=sum)[len(rates) // 2]
        results[team.contender] = {
            "rate": statistics.median(map(sum, rates)),
            "rates": list(map(sum, rates)),
            "unevenness": 1 - min(middle) / max(middle),
        }
    return results
