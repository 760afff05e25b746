"""Memory and time on long runs, on generated faces (Linux only): python -m benchmarks.endurance"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import cosmofast as cf
from synthetic.faces import LABELS, draw_face, in_frame

# The peak of the process itself; its resource usage would count the memory of the one that started it.
_WITH_PEAK = """
import pathlib, sys
from cosmofast.cli import main
status = main(sys.argv[1:])
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
sys.exit(status if status > 1 else 0)  # 1 means that some images got no verdict, as a few drawn faces do
"""


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def stream(count: int) -> str:
    """A new subject comes every 500 frames, after an empty one."""
    rng, follower = np.random.default_rng(0), cf.Detector.load("makeup").stream("bgr")
    faces = [draw_face(rng, LABELS[person % 2], person)[..., ::-1] for person in range(4)]
    visits = [[in_frame(face, 200 + 3 * abs(step - 10)) for step in range(20)] for face in faces]
    frames = itertools.cycle([frame for visit in visits for frame in [in_frame(None), *visit * 25]])
    for frame in itertools.islice(frames, count // 20):
        follower.update(frame)
    before = resident_megabytes()
    for frame in itertools.islice(frames, count):
        follower.update(frame)
    return f"| Stream {count:,} BGR frames | | grows by {resident_megabytes() - before:.2f} MB |"


def write_set(folder: Path, count: int) -> None:
    """A fifth of the labels are wrong, so that no fit ends early."""
    rng = np.random.default_rng(0)
    for index in range(count):
        path = folder / LABELS[(index + (rng.random() < 0.2)) % 2] / str(index // 4) / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw_face(rng, LABELS[index % 2], index // 4)[25:153, 21:149]).save(path, quality=92)


def link_set(source: Path, folder: Path, count: int) -> None:
    folder.mkdir()
    for index, path in enumerate(itertools.islice(itertools.cycle(source.rglob("*.jpg")), count)):
        (folder / f"{index}.jpg").hardlink_to(path)


def command(name: str, *arguments: object) -> str:
    started = time.perf_counter()
    run = [sys.executable, "-c", _WITH_PEAK, *map(str, arguments), "--cropped", "--threads", "1"]
    kibibytes = int(subprocess.run(run, check=True, capture_output=True).stdout.split()[-1])
    return f"| {name} | {time.perf_counter() - started:.1f} s | peaks at {kibibytes * 1024 / 1e6:,.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of every count, for a shorter run")
    scale = parser.parse_args().scale
    cf.set_num_threads(1)
    print("| Work | Time | Resident memory |\n|---|--:|--:|")
    print(stream(round(100_000 * scale)), flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (round(600 * scale), round(6000 * scale)):
            write_set(data := folder / f"train{count}", count)
            for scheme in ("joint", "paper"):
                options = "--scheme", scheme, "-o", folder / "model.npz"
                print(command(f"`train`, {scheme}, {count:,} crops", "train", data, *options), flush=True)
        for count in (round(2000 * scale), round(20_000 * scale)):
            link_set(data, images := folder / f"archive{count}", count)
            print(command(f"`detect`, {count:,} crops", "detect", images, "-o", f"{images}.csv"), flush=True)
            features = "features", images, "--scheme", "joint", "-o", folder / "features.npz"
            print(command(f"`features`, joint, {count:,} crops", *features), flush=True)


if __name__ == "__main__":
    main()
