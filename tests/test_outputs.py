import io
import json
import os
import stat
import xml.dom.minidom

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from rctheory.cli.outputs import require_writable
from rctheory.outputs import require_own, write_outputs

KIND = "rctheory-forecast"


def picture(kind, size=(1, 1), dpi=20):
    Figure(figsize=size).savefig(buffer := io.BytesIO(), format=kind, dpi=dpi)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def contents():
    Image.new("P", (4, 4)).save(gif := io.BytesIO(), "gif")
    np.savez(model := io.BytesIO(), header=json.dumps({"format": KIND}))
    texts = {"csv": b"step,forecast,lower,upper\n1,2,1,3\n", "html": b"<p>a</p>\n", "md": b"# a\n"}
    others = {"gif": gif.getvalue(), "npz": model.getvalue(), "json": json.dumps({"format": KIND}).encode()}
    return texts | others | {kind: picture(kind) for kind in ("png", "svg", "pdf")}


@pytest.fixture
def outputs(tmp_path, contents):
    return {tmp_path / f"next.{suffix}": content for suffix, content in contents.items()}


def test_earlier_outputs_are_replaced_and_still_open(outputs, tmp_path):
    write_outputs(KIND, outputs)
    write_outputs(KIND, {path: content for path, content in outputs.items() if path.suffix != ".csv"})
    write_outputs(KIND, outputs | {tmp_path / "next.csv": iter([b"a\n", b"1\n"])})
    require_own(KIND, outputs)
    assert (tmp_path / "next.csv").read_text() == "a\n1\n"
    for suffix in ("png", "gif"):
        with Image.open(tmp_path / f"next.{suffix}") as image:
            image.verify()
    xml.dom.minidom.parse(str(tmp_path / "next.svg"))
    assert (tmp_path / "next.pdf").read_bytes().endswith(outputs[tmp_path / "next.pdf"][-20:])


@pytest.mark.parametrize("suffix", ["csv", "html", "md", "gif", "png", "svg", "pdf"])
@pytest.mark.parametrize("whose", ["the user's", "edited", "another command's"])
def test_any_other_file_needs_force(outputs, tmp_path, suffix, whose):
    path = tmp_path / f"next.{suffix}"
    write_outputs("rctheory-embedding" if whose == "another command's" else KIND, outputs)
    if whose == "the user's":
        path.write_bytes(outputs[path].replace(b"1,2,1,3", b"1,5,4,6"))
    elif whose == "edited":
        path.write_bytes(path.read_bytes() + b"x")
    before = {each: each.read_bytes() for each in outputs}
    with pytest.raises(ValueError, match="--force"):
        write_outputs(KIND, outputs)
    assert {each: each.read_bytes() for each in outputs} == before
    write_outputs(KIND, outputs, force=True)
    require_own(KIND, outputs)


def test_unstamped_outputs_of_the_first_release_count_only_together(outputs, tmp_path):
    table, plot = tmp_path / "next.csv", tmp_path / "next.png"
    table.write_bytes(outputs[table])
    plot.write_bytes(picture("png", (10, 3.4), 200))
    require_own(KIND, [table, plot])
    for alone in (table, plot):
        with pytest.raises(ValueError, match=alone.name):
            require_own(KIND, [alone])


def test_a_table_whose_line_ends_git_changed_is_still_ours(outputs, tmp_path):
    write_outputs(KIND, outputs)
    (table := tmp_path / "next.csv").write_bytes(outputs[table].replace(b"\n", b"\r\n"))
    write_outputs(KIND, outputs)
    assert table.read_bytes() == outputs[table]


def test_a_report_that_lost_its_stamp_to_an_edit_is_not_one_of_the_first_release(tmp_path):
    title = b"# Does a random reservoir embed the system that drives it?\n"
    pages = {tmp_path / "report.md": title, tmp_path / "index.html": b"<p>a</p>"}
    write_outputs("rctheory-results", pages)
    (tmp_path / "report.md").write_bytes(title + b"My notes")
    with pytest.raises(ValueError, match=r"report\.md exists"):
        write_outputs("rctheory-results", pages)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_outputs_that_cannot_be_written_are_refused_beforehand(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to(loop)
    with pytest.raises(ValueError, match="not a file"):
        require_writable([loop], [])
    with pytest.raises(ValueError, match="two outputs"):
        require_writable([tmp_path / "a" / "forecast.csv", tmp_path / "a"], [])


@pytest.mark.skipif(os.name == "nt", reason="needs permission bits and symbolic links")
def test_a_replaced_file_keeps_its_mode_and_a_link_is_followed(tmp_path):
    real, link = tmp_path / "elsewhere" / "page.md", tmp_path / "page.md"
    write_outputs(KIND, {real: b"old"})
    real.chmod(0o600)
    link.symlink_to(real)
    write_outputs(KIND, {link: b"new"})
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode), real.read_text()[:3]) == (
        True,
        0o600,
        "new",
    )
