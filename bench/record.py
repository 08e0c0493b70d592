"""Prints the timings that the router's tests replay: tests/suite/router.txt. It needs a GPU."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple

from contenders import BUILD, hog, server

PHASE_NS = 300_000_000
PHASES = "cgcg"
# A call's age is the time from its process's last switch between CPU and GPU to the call's start. Calls are put in
# bins by age, and these are the bins' lower bounds.
AGES_NS = (0, 1, 1_000_000, 10_000_000, 50_000_000, 100_000_000, 150_000_000)
SAMPLES = 8


class Scene(NamedTuple):
    """One process is recorded. The other `processes` - 1 only add load, and follow the phases in `others`."""

    name: str
    size: int
    processes: int = 1
    others: str = PHASES


QUIET = [
    *(Scene("alone", size) for size in (192, 256, 512)),
    *(Scene("four-together", size, 4) for size in (192, 256)),
    *(Scene("four-others-on-cpu", size, 4, "cccc") for size in (192, 256)),
    *(Scene("sixteen-together", size, 16) for size in (192, 256)),
]
BESIDE_A_HOG = [Scene("foreign-load", size) for size in (256, 512, 2048)]


def samples(times: list[int]) -> list[int]:
    """Cuts the sorted times into SAMPLES equal parts, and returns each part's mean. That keeps the mean and tail."""
    ordered = sorted(times * SAMPLES)
    return [round(statistics.fmean(ordered[i * len(times) : (i + 1) * len(times)])) for i in range(SAMPLES)]


def side_print(side: str, phases: list[list[int]]) -> None:
    by_age: dict[int, list[int]] = {}
    for times in phases:
        age = 0
        for taken in times:
            by_age.setdefault(max(start for start in AGES_NS if start <= age), []).append(taken)
            age += taken
    for age in sorted(by_age):
        print(side, age, *samples(by_age[age]))


def scene_record(scene: Scene, env: dict[str, str]) -> None:
    threads = max(1, len(os.sched_getaffinity(0)) // scene.processes)
    env = env | {"OPENBLAS_NUM_THREADS": str(threads)}
    command = [str(BUILD / "bench/record"), str(scene.size), str(time.monotonic_ns() + PHASE_NS), str(PHASE_NS)]
    others = [
        subprocess.Popen([*command, scene.others], env=env, stdout=subprocess.DEVNULL)
        for _ in range(scene.processes - 1)
    ]
    lines = subprocess.run(
        [*command, PHASES], env=env, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines()
    if any([other.wait() for other in others]):
        raise ChildProcessError(f"a process of {scene.name} has failed")
    print("scene", scene.name, scene.size, threads)
    for side in ("cpu", "gpu"):
        side_print(
            side,
            [list(map(int, line.split())) for letter, line in zip(PHASES, lines, strict=True) if letter == side[0]],
        )


def main() -> None:
    with server() as env:
        for scene in QUIET:
            scene_record(scene, env)
        with hog():
            for scene in BESIDE_A_HOG:
                scene_record(scene, env)


if __name__ == "__main__":
    main()
