import json

import numpy as np
import pytest

import cosmofast as cf
from cosmofast._bench import pictures, tasks
from cosmofast._bench.timing import processor
from cosmofast._ext.build import BUILD
from cosmofast.cli import bench
from cosmofast.errors import Reason

JOB = "color_moments, 40 x 60 x 60 x 3 float32"


def baseline(rounds=(1.0,), name=JOB, **facts):
    return json.dumps({"processor": processor(), "threads": 1, "jobs": {name: {"rounds": rounds}}, **facts})


@pytest.mark.parametrize(("seconds", "encoding", "status"), [(1000, "utf-16", 0), (1e-30, "utf-8-sig", 1)])
def test_a_run_is_written_and_compared(cli, tmp_path, seconds, encoding, status):
    (saved := tmp_path / "baseline.json").write_text(baseline([seconds] * 3), encoding)
    run = cli("bench", "-k", "color_moments", "--json", "--compare", saved)
    facts = json.loads(run.out)
    assert (run.status, JOB in run.err) == (status, bool(status))
    assert (facts["cosmofast"], facts["build"], facts["processor"]) == (cf.__version__, BUILD, processor())
    assert list(facts["jobs"]) == [JOB]
    assert facts["jobs"][JOB]["seconds"] == np.median(facts["jobs"][JOB]["rounds"]) > 0
    saved.write_text(run.out)
    assert bench._read_baseline(saved, facts, [JOB]) == {JOB: facts["jobs"][JOB]["rounds"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not the output of"),
        ("[1]", "is not the output of"),
        (baseline([0]), "not positive"),
        (baseline([]), "missing"),
        (baseline(name="another"), "none of this run's jobs"),
        (baseline(processor="Z80"), "the processor 'Z80'"),
        (baseline(threads=4), "the threads 4"),
    ],
)
def test_a_baseline_that_cannot_be_compared_is_refused(cli, tmp_path, text, message):
    (saved := tmp_path / "baseline.json").write_text(text)
    run = cli("bench", "--compare", saved)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_mistyped_job_is_refused(cli):
    run = cli("bench", "-k", "hgo")
    assert run.status == 2
    assert "no job's name holds 'hgo'" in run.err


@pytest.mark.parametrize(
    ("noise", "factor", "least", "most"),
    [(0.02, 1, 0, 0), (0.02, 1.25, 198, 200), (0.1, 1, 0, 4), (0.1, 2, 190, 200)],
)
def test_a_slow_down_is_told_from_noise(noise, factor, least, most):
    runs = np.exp(np.random.default_rng(0).normal(0, noise, (200, 2, 7))) * [[1], [factor]]
    assert least <= sum(bench.compare(*times)["slower"] for times in runs) <= most


@pytest.mark.parametrize(
    ("scene", "verdicts"), [("empty", 0), ("people arriving and leaving", 20), ("six people", 24)]
)
def test_the_streams_show_what_their_names_say(scene, verdicts):
    work = tasks.stream("480p", scene).prepare()
    assert sum(work().label is not None for _ in range(pictures.FRAMES)) == verdicts


def test_the_stills_show_what_their_names_say():
    assert tasks.empty_still().prepare()().reason is Reason.NOT_FOUND
    assert tasks.eye_still().prepare()().label == "none"
