"""Pictures, checked by their pixels."""

from xml.etree import ElementTree

import pytest
from cli_support import two_ranks, write_trace
from pictures import pixel_rows


def is_red(pixel):
    return pixel[0] > pixel[2] + 60


def is_blue(pixel):
    return pixel[2] > pixel[0] + 60


def test_waiting_is_drawn_where_it_happened(rankscope, tmp_path):
    picture = tmp_path / "picture.png"
    rankscope.text("render", two_ranks(tmp_path), "-o", picture, "--color", "category", "--width", 400,
                   "--height", 200)
    rows = pixel_rows(picture)
    assert (len(rows[0]), len(rows)) == (400, 200)
    first, second = ([pixel for pixel in rows[y] if is_red(pixel) or is_blue(pixel)] for y in (56, 124))
    assert len(first) == len(second) > 250 and all(map(is_blue, second))
    red = [x / len(first) for x, pixel in enumerate(first) if is_red(pixel)]
    assert (red[0], red[-1]) == pytest.approx((0.4, 0.9), abs=0.01)


def test_depth_hides_what_lies_below(rankscope, tmp_path):
    picture = tmp_path / "picture.png"
    rankscope.text("render", two_ranks(tmp_path), "-o", picture, "--depth", 0, "--width", 320,
                   "--height", 160)
    assert not any(is_red(pixel) for row in pixel_rows(picture) for pixel in row)


def test_innermost_shows_more_functions_than_a_legend_holds_but_not_below_a_wait(rankscope, tmp_path):
    phases = [(1, f"phase{i}", 200 * i, 200) for i in range(4)]
    leaves = [(1, f"leaf{i}", 10 * i, 10) for i in range(80)]
    trace = write_trace(tmp_path / "leaves.json",
                        [*phases, *leaves, (1, "MPI_Wait", 800, 200), (1, "inside", 801, 198)])

    def middle_row(*options):
        rankscope.text("render", trace, "-o", tmp_path / "picture.png", "--no-flame", "--width", 800,
                       "--height", 200, *options)
        return [pixel for pixel in pixel_rows(tmp_path / "picture.png")[70] if len(set(pixel)) > 1]

    telling, innermost = middle_row(), middle_row("--depth", "innermost")
    assert len(set(innermost)) > len(set(telling)) + 20
    assert sum(map(is_red, innermost)) / len(innermost) == pytest.approx(0.2, abs=0.03)


def test_one_track_is_a_flame_chart(rankscope, tmp_path):
    trace = write_trace(tmp_path / "deep.json", [(1, f"level{i}", i, 100 - 2 * i) for i in range(20)])
    flame, row = (rankscope.json("render", trace, "-o", tmp_path / "picture.png", *options)["height"]
                  for options in ((), ("--no-flame",)))
    assert flame > row + 19 * 12


def test_vector_formats_hold_no_markup_from_the_trace(rankscope, tmp_path):
    trace = write_trace(tmp_path / "names.json", [(1, "</text><script>x</script>", 0, 10)])
    rankscope.text("render", trace, "-o", tmp_path / "picture.svg")
    assert not [node for node in ElementTree.parse(tmp_path / "picture.svg").iter() if "script" in node.tag]
    rankscope.text("render", trace, "-o", tmp_path / "picture.pdf")
    assert (tmp_path / "picture.pdf").read_bytes().startswith(b"%PDF")


def test_few_messages_are_drawn(rankscope, server, tmp_path):
    pictures = [tmp_path / f"{most}.png" for most in (0, 1, 100_000)]
    rankscope.batch(server.source, [f"render --arrows {path.stem} -o {path}" for path in pictures])
    none, too_many, drawn = (path.read_bytes() for path in pictures)
    assert none == too_many != drawn


def test_a_failed_picture_leaves_no_file(rankscope, server, tmp_path):
    picture = tmp_path / "picture.png"
    assert "no track" in rankscope.fails(2, "render", server.source, "-o", picture, "--track-name", "nobody")
    assert "outside the trace" in rankscope.fails(2, "render", server.source, "-o", picture, "--from", "1h")
    assert "missing" in rankscope.fails(1, "render", server.source, "-o", tmp_path / "missing/picture.png")
    assert not list(tmp_path.iterdir())
