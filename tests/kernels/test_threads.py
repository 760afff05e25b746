import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import cosmofast as cf
from cosmofast._ext import runtime
from cosmofast._kernels import threads
from tests.processes import run_python

needs_openmp = pytest.mark.skipif(not runtime.has_openmp(), reason="built without OpenMP")
KERNELS = {
    "codes": lambda images: cf.local_binary_pattern(images, 16, 2, "nri_uniform"),
    "histograms": cf.lbp_histograms,
    "moments": lambda images: cf.color_moments(images[..., None]),
    "gabor": lambda images: cf.log_gabor(images, 2, 3),
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", [(1, 300, 420), (50, 40, 33)])
def test_results_do_not_depend_on_the_thread_count(kernel, shape, monkeypatch):
    monkeypatch.setattr(threads, "MIN_NANOSECONDS_PER_THREAD", 1)
    images = np.random.default_rng(0).random(shape, np.float32).round(3)
    cf.set_num_threads(1)
    expected = KERNELS[kernel](images)
    for count in (2, 5):
        cf.set_num_threads(count)
        assert_array_equal(KERNELS[kernel](images), expected)


@needs_openmp
def test_only_large_jobs_get_threads():
    cf.set_num_threads(7)
    assert (threads.threads_for(100_000), threads.threads_for(1e9)) == (1, 7)


@needs_openmp
def test_threadpoolctl_overrides_the_setting():
    cf.set_num_threads(7)
    with threadpool_limits(97, "openmp"):
        assert cf.get_num_threads() == 97
    assert cf.get_num_threads() == 7


def test_the_environment_sets_the_default():
    assert (
        run_python("import cosmofast; print(cosmofast.get_num_threads())", OMP_NUM_THREADS="3").stdout
        == "3\n"
    )


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_default_follows_affinity(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = "import os, cosmofast; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert run_python(code + "; print(cosmofast.get_num_threads())").stdout == "1\n"


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_container_quotas(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads.container_quota(tmp_path) == quota


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_child_forked_after_use_does_not_hang():
    code = """
import os, signal, sklearn, numpy as np, cosmofast as cf
cf.set_num_threads(3)
image = np.random.default_rng(0).random((1000, 1000))
expected = cf.lbp_histograms(image)
if os.fork() == 0:
    signal.alarm(20)
    os._exit(int((cf.lbp_histograms(image) != expected).any()))
print(os.wait()[1], (cf.lbp_histograms(image) == expected).all())
"""
    assert run_python(code).stdout == "0 True\n"


def test_a_build_can_be_forced():
    code = "from cosmofast._ext.build import kernels; print(kernels.__name__)"
    assert run_python(code, COSMOFAST_BUILD="baseline").stdout == "cosmofast._ext.baseline\n"
    assert "this processor runs only" in run_python(code, COSMOFAST_BUILD="mmx").stderr
