import json
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import feature

import cosmofast as cf
from benchmarks import history, peers, run, track
from cosmofast._bench import pictures, tasks


@pytest.mark.x86_64
def test_the_peers_do_the_kernels_jobs():
    images = np.random.default_rng(0).random((3, 47, 60))
    assert_array_equal(peers.lbp_histograms(images), cf.lbp_histograms(images))
    for moments in (peers.color_moments, peers.plain_color_moments):
        assert_allclose(moments(images[..., None]), cf.color_moments(images[..., None]), atol=1e-9)
    assert_allclose(peers.log_gabor(images), cf.log_gabor(images), atol=1e-5)


@pytest.mark.parametrize(
    ("noise", "factor", "least", "most"),
    [(0.01, 1, 0, 0), (0.01, 1.1, 198, 200), (0.1, 1, 0, 6), (0.1, 2, 190, 200)],
)
def test_the_tracker_tells_a_slow_down_from_noise(noise, factor, least, most):
    runs = np.exp(np.random.default_rng(0).normal(0, noise, (200, 3, 7))) * [[1], [1], [factor]]
    assert least <= sum(track.compare(*times)["slower"] for times in runs) <= most


def test_the_table_marks_a_missed_target():
    def turn(who, seconds):
        stats = {"median": seconds, "data": [seconds]}
        return {"group": "job", "stats": stats, "extra_info": {"who": who, "target": 50, "peak_bytes": 2e6}}

    rows = run.read_rows({"benchmarks": [turn("cosmofast", 0.002), turn("peer", 0.08)]})
    assert run.table(rows).endswith("| job | 2 ms |  | 2 | peer | 80 ms | 2 | 40x | 50x **missed** |")
    assert run.chart(rows).axes[0].patches[0].get_width() == 40


@pytest.mark.x86_64
def test_the_scripts_give_scikit_images_numbers():
    image, script = pictures.photos((128, 128), "uint8"), tasks.script().call
    assert_allclose(script(image), script(image, feature), rtol=1e-9, atol=1e-5)
    assert_array_equal(tasks.grid((128, 128)).call(image), peers.uniform_grid(image))


def test_the_tracker_refuses_a_mistyped_job_before_it_builds(monkeypatch, capsys):
    monkeypatch.setattr(track, "build", lambda *_: pytest.fail("it built"))
    monkeypatch.setattr(sys, "argv", ["track", "main", "-k", "log_gabro"])
    with pytest.raises(SystemExit, match="2"):
        track.main()
    assert "no job's name holds 'log_gabro'" in capsys.readouterr().err


def test_the_history_grows_and_is_drawn(tmp_path):
    runs = [
        {"head": head, "processor": "Z80", "jobs": {"job": {"head_seconds": seconds, "slower": seconds > 1}}}
        for head, seconds in (("abc1234", 1), ("def5678", 2))
    ]
    for each in runs:
        history.record(path := tmp_path / "new" / "history.jsonl", each)
    assert list(map(json.loads, path.read_text().splitlines())) == runs
    assert "def5678" in path.with_suffix(".svg").read_text()
    times, slower = history.chart(runs).axes[0].lines
    assert (list(times.get_ydata()), list(slower.get_xdata())) == ([1000, 2000], [1])
