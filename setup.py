"""Builds the Cython extensions; everything else about the package is in pyproject.toml."""

import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("src/cosmofast/_ext")
IS_X86_64 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
# Contracting a * b + c into one operation would change LBP codes on ties.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv", "-Wno-unused-function"]
FLAGS += ["-fno-trapping-math"]  # or, short of AVX-512, no loop that chooses between floats is vectorised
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
    """Gives each build its flags, and uses clang-cl on Windows for its vector types."""

    def build_extensions(self) -> None:
        prefix = ""
        if self.compiler.compiler_type == "msvc":
            self.compiler.initialize()
            self.compiler.cc, prefix = "clang-cl", "/clang:"
        for extension in self.extensions:
            flags = FLAGS + BUILD_FLAGS.get(extension.name.rpartition(".")[2], [])
            extension.extra_compile_args = [prefix + flag for flag in flags]
        self.parallel = self.parallel or True
        super().build_extensions()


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
    ext_modules=cythonize(
        extensions, build_dir="build/cython", include_path=["src"], compiler_directives=DIRECTIVES
    ),
    cmdclass={"build_ext": BuildKernels},
)
