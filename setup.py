"""Builds the Cython extensions; everything else about the package is in pyproject.toml."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

SOURCES = Path("src/cosmofast/_ext")
IS_X86_64 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
# Contracting a * b + c into one operation would change LBP codes on ties.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv", "-Wno-unused-function"]
AVX2 = ["-mavx2", "-mfma", "-mpopcnt"]
BUILD_FLAGS = {"avx2": AVX2, "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


class BuildKernels(build_ext):
    """Adds OpenMP where the compiler has it, and uses clang-cl on Windows for its vector types."""

    def build_extensions(self) -> None:
        prefix = ""
        if self.compiler.compiler_type == "msvc":
            self.compiler.initialize()
            self.compiler.cc, prefix = "clang-cl", "/clang:"
        compile_flags, link_flags = self.openmp_flags()
        for extension in self.extensions:
            flags = FLAGS + BUILD_FLAGS.get(extension.name.rpartition(".")[2], [])
            extension.extra_compile_args = [prefix + flag for flag in flags] + compile_flags
            extension.extra_link_args = link_flags
        self.parallel = self.parallel or True
        super().build_extensions()

    def openmp_flags(self) -> tuple[list[str], list[str]]:
        if os.environ.get("COSMOFAST_OPENMP") == "0" or sys.platform == "win32":
            return [], []
        flags = (
            (["-Xpreprocessor", "-fopenmp"], ["-lomp"]) if sys.platform == "darwin" else (["-fopenmp"],) * 2
        )
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return omp_get_max_threads(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags[0])
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=flags[1])
            except (CompileError, LinkError):
                print("cosmofast: no OpenMP found, so each kernel call will use one thread", file=sys.stderr)
                return [], []
        return flags


extensions = [
    Extension(
        f"cosmofast._ext.{source.stem}",
        [source.as_posix()],
        include_dirs=[SOURCES.as_posix()],
        depends=[header.as_posix() for header in SOURCES.glob("*.h")],
    )
    for source in sorted(SOURCES.glob("*.pyx"))
    if source.stem not in BUILD_FLAGS or IS_X86_64
]
setup(
    ext_modules=cythonize(extensions, build_dir="build/cython", compiler_directives=DIRECTIVES),
    cmdclass={"build_ext": BuildKernels},
)
