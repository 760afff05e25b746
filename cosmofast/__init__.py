"""Fast makeup and contact-lens detection, and the texture and colour kernels under it."""

import importlib
from typing import TYPE_CHECKING, Any

from .gabor import log_gabor
from .lbp import lbp_histograms, local_binary_pattern
from .moments import color_moments
from .threads import get_num_threads, set_num_threads

__version__ = "0.1.0"
