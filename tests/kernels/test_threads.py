import os
import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import cosmofast as cf
from cosmofast._ext.processors import cgroup_quota
from cosmofast._kernels import threads
from tests.processes import run_python

KERNELS = {
    "codes": lambda images: cf.local_binary_pattern(images, 16, 2, "nri_uniform"),
    "histograms": cf.lbp_histograms,
    "moments": lambda images: cf.color_moments(images[..., None]),
    "gabor": lambda images: cf.log_gabor(images, 2, 3),
    "masked": lambda images: cf.lbp_histograms(images, method="uniform", mask=images > 0.3),
    "hog": cf.hog,
    "pairs": lambda images: cf.graycomatrix(np.uint8(15 * images), [1, 2], [0, 1], 16, True, True),
    "properties": lambda images: cf.graycoprops(images[:, :33, :33, None, None], "correlation"),
    "multiblock": lambda images: cf.multiblock_lbp(images, *np.ogrid[:30, :25], 2, 3),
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


def test_only_large_jobs_get_threads():
    cf.set_num_threads(7)
    assert (threads.threads_for(100_000), threads.threads_for(1e9)) == (1, 7)


@pytest.mark.parametrize("limit", [1, os.cpu_count(), 7, 97])
@pytest.mark.parametrize("api", ["openmp", None])
def test_threadpoolctl_overrides_the_setting(limit, api):
    cf.set_num_threads(7)
    with threadpool_limits(limit, api):
        cf.set_num_threads(5)
        with threadpool_limits(3, api), threadpool_limits(1, "blas"):
            assert cf.get_num_threads() == 3
        assert cf.get_num_threads() == limit
    assert cf.get_num_threads() == 5


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="no CPU affinity here")
@pytest.mark.parametrize("imports", ["sklearn.svm, cosmofast", "cosmofast, sklearn.svm"])
def test_openmps_pinning_costs_no_processors(monkeypatch, imports):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = f"""
import os, {imports}
from cosmofast._support.batches import parallel_map
print(cosmofast.get_num_threads(), set(parallel_map(lambda _: len(os.sched_getaffinity(0)), range(9))))
"""
    assert run_python(code, OMP_PROC_BIND="true").stdout == run_python(code).stdout != ""


def test_a_job_never_waits_for_a_helper_that_has_not_begun(monkeypatch):
    late, image = [], np.random.default_rng(0).random((900, 900))
    cf.set_num_threads(1)
    expected = cf.lbp_histograms(image)
    monkeypatch.setattr(
        "_thread.start_new_thread", lambda helper, arguments: late.append((helper, arguments))
    )
    cf.set_num_threads(3)
    counts = cf.lbp_histograms(image)
    for helper, arguments in late:
        helper(*arguments)
    assert len(late) == 2
    assert_array_equal(counts, expected)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timers here")
@pytest.mark.parametrize("count", [1, 2])
def test_a_signal_ends_a_long_call_part_way(count):
    cf.set_num_threads(count)
    image = np.broadcast_to(np.arange(6000, dtype=np.uint8), (6000, 6000))
    out = np.full(image.shape, 2000, np.uint16)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    cf.local_binary_pattern(image[:9], 1024, 4, "uniform")
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        cf.local_binary_pattern(image, 1024, 4, "uniform", out=out)
    signal.signal(signal.SIGALRM, before)
    assert out[-1, -1] == 2000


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
        ({"system.slice/kiosk.service/cpu.max": "400000 100000\n"}, 4),
        ({"system.slice/cpu.max": "100000 100000", "system.slice/kiosk.service/cpu.max": "max 100000"}, 1),
        ({"cpu/old/cpu.cfs_quota_us": "200000\n", "cpu/old/cpu.cfs_period_us": "100000\n"}, 2),
        ({"system.slice/other.service/cpu.max": "100000 100000\n"}, None),
    ],
)
def test_container_quotas(tmp_path, files, quota):
    (tmp_path / "cgroup").write_text("4:cpu,cpuacct:/old\n0::/system.slice/kiosk.service\n")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_quota(tmp_path, tmp_path / "cgroup") == quota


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
