# The one source of every build. The doors check types; `cosmofast._kernels` checks all else.

include "tasks.pxi"
include "pixels.pxi"
include "cells.pxi"
include "lbp_tiles.pxi"
include "lbp_sampling.pxi"
include "lbp_codes.pxi"
include "lbp_image.pxi"
include "lbp_histograms.pxi"
include "moments.pxi"
include "fft.pxi"
include "gabor.pxi"
include "members.pxi"
