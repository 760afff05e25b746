"""The `cosmofast` command."""

import importlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from .._kernels.threads import get_num_threads, set_num_threads
from ..errors import CosmofastError
from .arguments import build_parser
from .terminal import FAILED, say

_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, or 1 if some image got no verdict, or 2 after an error."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    warnings.filterwarnings("ignore", "Image size")  # Pillow's, about photos within our own limit
    # An exception, unlike the default, lets a half-written file be removed.
    on_terminate = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if arguments.threads is not None:
            set_num_threads(arguments.threads)
        _set_up_opencv()
        # Each command imports only what it needs.
        from .skipped import Skipped

        arguments.skipped = Skipped()
        status: int = importlib.import_module(f".{arguments.command}", __name__).run(arguments)
        return max(status, arguments.skipped.report())
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains at exit
        return _BROKEN_PIPE
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except (CosmofastError, ValueError, RuntimeError, MemoryError) as error:
        say(f"error: {str(error) or 'out of memory'}")
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    return FAILED


def _set_up_opencv() -> None:
    # Our own messages name a camera's fault. OpenCV reads this when it is imported.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    import cv2

    cv2.setNumThreads(get_num_threads())
