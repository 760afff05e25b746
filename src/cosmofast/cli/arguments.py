"""The commands' options and help."""

import argparse
import re
from typing import Any, NoReturn

from .. import __version__
from .._support.text import printable
from .terminal import FAILED

_DATA = (
    "a folder of class folders, an unpacked YMU or IIIT-Delhi set, or a CSV with the columns path, label "
    "and optionally subject and pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r"
)
_STATUS = "Exit status: 0 if all went well, 1 if some image got no verdict, 2 after an error."


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to 1000, not {text!r}")
    return int(text)


def _zone(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d+(, ?\d+){3}", text):
        raise argparse.ArgumentTypeError(f"must be four whole numbers, such as 400,0,1100,1080, not {text!r}")
    return tuple(map(int, text.split(",")))


_OPTIONS: dict[str, dict[str, Any]] = {
    "data": {"metavar": "DATA", "help": _DATA},
    "sets": {"metavar": "DATA", "nargs": "+", "help": f"{_DATA}; several are used as one"},
    "--model": {"metavar": "NAME_OR_FILE", "help": "a model file, or a bundled model: makeup or lens"},
    "--modality": {
        "choices": ("face", "iris"),
        "help": "what the images show (default: the model's, or what is found in most of them)",
    },
    "--scheme": {"choices": ("joint", "paper"), "help": "joint, the most accurate (default), or the paper's"},
    "--cropped": {"action": "store_true", "help": "each image is already the face or iris"},
    "--yunet": {"metavar": "FILE.onnx", "help": "find faces with this YuNet model, not the built-in finder"},
    "--json": {"action": "store_true", "help": "print JSON, one object a line"},
    "--classes": {"nargs": "+", "metavar": "LABEL", "help": "use only these classes, such as: none textured"},
    "--clean-label": {"metavar": "LABEL", "help": "the class without a cosmetic, if its name does not say"},
    "--threshold": {"type": float, "metavar": "SCORE", "help": "flag scores above this, from 0 to 1"},
    "--false-alarm-rate": {
        "type": float,
        "metavar": "RATE",
        "help": "or set the threshold that flags this share of clean subjects, such as 0.01",
    },
    "--threads": {"type": _count, "metavar": "N", "help": "use at most this many (default: all allowed)"},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(FAILED, f"cosmofast: error: {printable(message)} (see '{self.prog} --help')\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cosmofast", description="Detect facial makeup and contact lenses.", epilog=_STATUS)
    parser.add_argument("--version", action="version", version=f"cosmofast {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, example: str, options: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=description, epilog=f"Example: {example}")
        for option in (*options.split(), "--threads"):
            added.add_argument(option, **_OPTIONS[option])
        return added

    command("demo", "judge a bundled photo with the bundled model", "cosmofast demo", "")

    detect = command(
        "detect",
        "judge images, folders, videos or a camera",
        "cosmofast detect photos/ -o results.csv",
        "--model --modality --cropped --json --yunet --threshold --false-alarm-rate",
    )
    detect.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="an image, a folder, a CSV with a path column, a video, a camera's number, or - with --raw",
    )
    detect.add_argument("-o", "--output", metavar="FILE", help="write to a .jsonl or .csv file as it goes")
    detect.add_argument("--resume", action="store_true", help="go on with an output file, where it stopped")
    detect.add_argument(
        "--annotate", metavar="DIR", help="write each image or video with its verdict and evidence here"
    )
    streams = detect.add_argument_group("videos, cameras and standard input")
    streams.add_argument("--visits", action="store_true", help="a record for each person, not for each frame")
    streams.add_argument(
        "--min-size",
        type=float,
        default=0.1,
        metavar="SIZE",
        help="ignore narrower faces: a share of the shorter side, or pixels (default: 0.1)",
    )
    streams.add_argument(
        "--zone", type=_zone, metavar="X,Y,W,H", help="ignore faces whose middle lies outside this box"
    )
    streams.add_argument(
        "--raw",
        metavar="WxH:FORMAT",
        help="the frames on standard input, such as 1920x1080:nv12; also yuyv, bgr, rgb and grey",
    )

    train = command(
        "train",
        "train a model on labelled images",
        "cosmofast train faces/ --from makeup -o site.npz",
        "sets --modality --scheme --cropped --classes --clean-label --yunet",
    )
    train.add_argument("-o", "--output", metavar="MODEL.npz", required=True, help="the model file to write")
    train.add_argument(
        "--from",
        dest="base",
        metavar="NAME_OR_FILE",
        help="start from this model, such as makeup; clean images alone then set its threshold",
    )

    evaluate = command(
        "evaluate",
        "measure a scheme on splits by subject, or a trained model on new people",
        "cosmofast evaluate faces.csv --report report.html",
        "sets --modality --scheme --model --cropped --json --classes --clean-label --yunet --threshold "
        "--false-alarm-rate",
    )
    evaluate.add_argument("--splits", type=_count, metavar="N", help="half-and-half splits (default: 10)")
    evaluate.add_argument("--seed", type=int, default=0, help="of the first split (default: 0)")
    evaluate.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="also give the rates for each of its values",
    )
    evaluate.add_argument("--scores", metavar="FILE.csv", help="also write a row for each image and split")
    evaluate.add_argument("--report", metavar="FILE.html", help="also write a page with curves and mistakes")

    features = command(
        "features",
        "write each image's features as a row of an array",
        "cosmofast features faces/ -o features.npz",
        "data --modality --cropped --yunet",
    )
    features.add_argument(
        "--scheme",
        choices=("paper", "joint"),
        default="paper",
        help="the paper's features, 0.6 MB an image (default), or the far fewer of the joint scheme",
    )
    features.add_argument("-o", "--output", metavar="FEATURES.npz", required=True, help="the file to write")

    check = command(
        "check",
        "check one person's face and eyes together",
        "cosmofast check face.jpg left.bmp right.bmp",
        "--model --json --yunet",
    )
    check.add_argument("face", metavar="FACE", help="a photo of the face")
    check.add_argument("eyes", nargs="+", metavar="EYE", help="one or two images of an eye")
    check.add_argument(
        "--lens-model", metavar="NAME_OR_FILE", default="lens", help="a model of irises (default: lens)"
    )

    bench = command(
        "bench",
        "time the kernels and a station's frames here, on one thread unless --threads is given",
        "cosmofast bench --json > baseline.json",
        "--json",
    )
    bench.add_argument(
        "--compare", metavar="BASELINE.json", help="exit with status 1 if a job is slower than in this run"
    )
    bench.add_argument("-k", default="", metavar="TEXT", help="only the jobs whose name holds this")

    info = command(
        "info", "show the installation, and what a model holds", "cosmofast info model.npz", "--model --json"
    )
    info.add_argument("file", nargs="?", metavar="MODEL", help="the same as --model")
    return parser
