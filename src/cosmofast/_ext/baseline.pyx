"""The kernels for any processor of this architecture: SSE2 on x86-64, NEON on Arm."""

include "kernels.pxi"
