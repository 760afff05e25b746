"""The kernels for x86-64 processors with AVX-512."""

include "kernels.pxi"
