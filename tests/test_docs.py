"""Runs the examples in the README and the docs, on generated files."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import cosmofast as cf
from cosmofast.errors import Reason
from synthetic.faces import in_frame, write_video

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("cosmofast ")]


@pytest.fixture
def folder(tmp_path, monkeypatch, face_table, eye_tree, lens_model, eyes, painted):
    for name in ("faces", "photos", "ymu"):
        shutil.copytree(face_table.parent, tmp_path / name)
    shutil.copytree(eye_tree, tmp_path / "IIITD")
    shutil.copy(lens_model, tmp_path / "lens.npz")
    Image.fromarray(in_frame(painted)).save(tmp_path / "face.jpg")
    Image.fromarray(eyes["none"][0]).save(tmp_path / "eye.png")
    write_video(tmp_path / "queue.avi", [None, painted])
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(cli, folder, page):
    for command in commands(page):
        fewer_splits = ["--splits", 1] if command[0] == "evaluate" and "--model" not in command else []
        run = cli(*command, *fewer_splits)
        assert run.status == 0, (command, run.err)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python(folder, page):
    for code in blocks(page, "python"):
        (folder / "example.py").write_text(code, "utf-8")
        run = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True, timeout=300)
        assert run.returncode == 0, run.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_reason_is_documented():
    page = (ROOT / "docs/detecting.md").read_text("utf-8").partition("| `reason` | When |")[2]
    assert re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE) == list(Reason)


def test_every_public_name_is_in_the_reference():
    listed = re.findall(r"auto\w+:: (?:\w+\.)*(\w+)", (ROOT / "docs/api.md").read_text("utf-8"))
    assert {*cf.__all__, *cf.errors.__all__} - set(listed) == {"blocks", "errors"}


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_pipe_from_ffmpeg(folder):
    (line,) = (block for block in blocks(ROOT / "docs/stations.md", "sh") if block.startswith("ffmpeg"))
    line = line.replace("cosmofast ", f"{shlex.quote(sys.executable)} -m cosmofast ")
    run = subprocess.run(line, shell=True, capture_output=True, text=True, check=True)
    assert [json.loads(each)["label"] for each in run.stdout.splitlines()] == [None] * 6 + ["makeup"] * 6
