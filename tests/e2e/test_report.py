"""`rankscope report`, and the request with which the viewer gets the same file."""

import base64
import html.parser
import json
import os
import random
import re
import shlex
import subprocess

import pytest
from cli_support import running, write_rank, write_trace
from programs import BIN, TIMEOUT, wait_until
from raw_protocol import CANCEL, ID, LAST, Client, decode, failure_of
from test_hostile_names import CONTROLS

REPORT, FILE = 71, 12
BAD_REQUEST, CANCELLED = 1, 8
OWN_TAGS = set("html head meta link style title body section header h1 h2 h3 p dl dt dd div ul li code pre "
               "span table thead tbody tr th td img strong blockquote".split())


class Page(html.parser.HTMLParser):
    """`texts` has the whole text of each element, by its tag."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.texts, self.open = source, [], {}, []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag not in ("meta", "link", "img"):
            self.open.append([tag, ""])

    def handle_endtag(self, tag):
        opened, text = self.open.pop()
        assert opened == tag
        self.texts.setdefault(tag, []).append(text)

    def handle_data(self, data):
        for element in self.open:
            element[1] += data

    def pictures(self):
        return {image["alt"]: base64.b64decode(image["src"].removeprefix("data:image/png;base64,"))
                for tag, image in self.tags if tag == "img"}


def html_of(rankscope, *words):
    return Page(rankscope.text("report", *words, "--as", "html", "-o", "-"))


def markdown_of(rankscope, *words):
    return rankscope.text("report", *words, "--as", "md", "-o", "-")


def as_github_shows(markdown):
    """With raw HTML let through, so that none of it goes unnoticed."""
    extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
    return Page(subprocess.check_output(["cmark-gfm", "--unsafe", *extensions], input=markdown, text=True))


def commands_in(markdown):
    blocks = re.findall(r"^```sh\n(.*?)^```$", markdown, re.MULTILINE | re.DOTALL)
    return list(dict.fromkeys(line for block in blocks for line in block.splitlines()))


def run_in_shell(lines, folder):
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-e", "-c", "\n".join(lines)], cwd=folder, env=environment, text=True,
                          capture_output=True, timeout=3 * TIMEOUT)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def runs(synth):
    options = ("--ranks", 4, "--steps", 6)
    return synth(*options, "--fault", "straggler:2"), "--baseline", synth(*options)


@pytest.fixture(scope="module")
def page(rankscope, runs):
    return html_of(rankscope, *runs)


def test_it_has_every_part_with_the_numbers_of_the_commands(rankscope, runs, page):
    assert page.texts["h2"] == ["What changed", "Where the time went", "Findings", "Timeline", "Profile",
                                "Iterations", "Communication", "About the trace"]
    diagnosis, change = rankscope.batch(runs[0], ["diagnose", "compare"], *runs[1:])
    assert diagnosis["findings"][0]["kind"] == "straggler"
    for finding in diagnosis["findings"]:
        assert finding["text"].replace("`", "") in page.texts["p"]
    assert page.texts["dd"][1:3] == [f"{100 * change['elapsed_change']:+.1f} %",
                                     f"{100 * diagnosis['account'][0]['share']:.1f} %"]
    profile = rankscope.text("profile", runs[0], "--limit", 1).splitlines()[1]
    calls, inclusive, exclusive, category, function = re.split(r"\s{2,}", profile.strip())
    assert function + category + calls + inclusive + exclusive in page.texts["tr"]
    pictures = page.pictures()
    assert {"The time of each process", "Straggler", "Timeline",
            "Busy time", "Who sends to whom"} <= {*pictures}
    assert all(png.startswith(b"\x89PNG") for png in pictures.values())
    assert all("rankscope " in section for section in page.texts["section"][1:])


def test_it_loads_nothing(page):
    assert {tag for tag, _ in page.tags} <= OWN_TAGS
    addresses = [value for _, named in page.tags for key, value in named.items() if key in ("src", "href")]
    assert addresses and all(address.startswith("data:") for address in addresses)
    assert not re.search(r"url\(|@import", page.source)
    assert "default-src 'none'" in page.source


def test_the_commands_that_it_names_run(rankscope, runs, page, tmp_path):
    lines = commands_in(markdown_of(rankscope, *runs))
    assert set(lines) == set(page.texts["span"])
    assert {line.split()[1] for line in lines} == {
        "compare", "diagnose", "render", "profile", "iterations", "matrix", "collectives", "info"}
    assert "Rank 2 spends" in run_in_shell(lines, tmp_path)
    assert {"finding1.png", "timeline.png", "matrix.png"} <= {file.name for file in tmp_path.iterdir()}
    assert any("--mark=2 --keep=smooth" in line for line in lines)


def test_a_part_of_a_gpu_run_in_many_files(rankscope, synth, tmp_path):
    run = synth("--format", "chrome", "--ranks", 3, "--steps", 3, "--fault", "straggler:1")
    files = [file.rename(tmp_path / f"it's {'long ' * 15}{file.name}") for file in run.glob("ranks/*")]
    markdown = markdown_of(rankscope, *files, "--from", "10%", "--processes", "0-1")
    assert {"GPUs", "Why they idle", "GPU time by operator"} <= set(re.findall(r"^#+ (.*)", markdown, re.M))
    *lines, naming = commands_in(markdown)
    assert set(shlex.split(naming)) == {"set", "--", *map(str, files)}
    on_gpus = [line for line in lines if " gpu " in line or "--launched" in line]
    assert all('"$@"' in line and "--from=10% --processes=0-1" in line for line in on_gpus)
    assert "exposed communication" in run_in_shell([naming, *on_gpus], tmp_path)


def test_gpus_whose_launches_are_not_recorded(rankscope, tmp_path):
    kernels = [{"cat": "kernel", "name": "gemm", "ts": begin, "dur": 5, "args": {"device": 0, "stream": 7}}
               for begin in (0, 20)]
    markdown = markdown_of(rankscope, write_rank(tmp_path / "kernels.json", events=kernels))
    assert "## GPUs" in markdown and "--launched" not in markdown


def test_the_commands_name_a_store_and_not_its_lost_source(rankscope, tmp_path):
    source = write_trace(tmp_path / "gone.json", [(1, "solve", 0, 10)])
    rankscope.text("import", source, "-o", tmp_path / "kept")
    source.unlink()
    assert "solve" in run_in_shell(commands_in(markdown_of(rankscope, tmp_path / "kept")), tmp_path)


@pytest.mark.parametrize("name", [
    "<script>alert(1)</script><img src=x>&lt;\"' \x1b[2J\r\n# a",
    "a`<b>x</b>`[l](//e.invalid) \\| `**b** www.e.invalid`|``",
    "` http://e.invalid @me #1 ![i](x) ~~s~~ <i>x</i> a@e.invalid",
])
def test_names_stay_text(rankscope, tmp_path, name):
    calls = [(pid, function, begin, length) for pid, work in ((1, 90), (2, 10), (3, 10))
             for function, begin, length in ((name, 0, work), ("MPI_Barrier", work, 100 - work))]
    trace = write_trace(tmp_path / (name.replace("/", "") + ".json"), calls)
    spelled = re.sub("[\x00-\x1f]", lambda control: f"\\x{ord(control[0]):02x}", name)
    markdown = markdown_of(rankscope, trace, "--title", name)
    for shown in (html_of(rankscope, trace, "--title", name), as_github_shows(markdown)):
        assert {tag for tag, _ in shown.tags} <= OWN_TAGS and not CONTROLS.search(shown.source)
        assert all(image["src"].startswith("data:image/png") for tag, image in shown.tags if tag == "img")
        assert shown.texts["h1"][0].replace("\u2060", "") == spelled
        assert spelled in shown.texts["td"] and len(shown.texts["h3"]) > 0
    assert not re.search(r"@\w|#\d", as_github_shows(markdown).texts["h1"][0])


def test_a_noisy_trace_with_long_names_stays_small(rankscope, tmp_path):
    chance = random.Random(1)
    names = [f"{number}{'<&>' * 2000}" for number in range(12)] + [f"f{number}" for number in range(200)]
    calls = [(pid, chance.choice(names[12:]), time, 1) for pid in range(400) for time in range(0, 500)]
    calls += [(0, name, 500 + 300 * number, 300) for number, name in enumerate(names[:12])]
    trace = write_trace(tmp_path / "noise.json", calls)
    written = rankscope.json("report", trace, "--to", "510us", "-o", tmp_path / "noise.html")
    assert written["bytes"] == (tmp_path / "noise.html").stat().st_size < 3_000_000
    timeline = Page((tmp_path / "noise.html").read_text()).pictures()["Timeline"]
    assert int.from_bytes(timeline[16:20], "big") == 1000, "the sharp picture would have been too large"
    assert len(markdown_of(rankscope, trace)) < 65_536, "the most that a pull request takes"


def test_it_says_when_a_picture_has_other_clocks_than_its_finding(rankscope, synth):
    run = synth("--ranks", 4, "--steps", 6, "--fault", "straggler:2", "--fault", "clock-skew:1")
    assert "out of line by up to" in markdown_of(rankscope, run)
    aligned = markdown_of(rankscope, run, "--align-clocks")
    assert "out of line" not in aligned and all("--align-clocks" in line for line in commands_in(aligned))


def test_what_the_trace_lacks_comes_first(rankscope, tmp_path):
    file = write_rank(tmp_path / "cut.json", events=[{"ts": 1, "dur": 5}, {"ts": 7, "dur": 5}])
    file.write_text(file.read_text()[:-12])
    message = rankscope.json("info", file)["warnings"][0]["message"]
    assert html_of(rankscope, file).texts["section"][0].count(message) == 1


def test_it_replaces_only_an_unedited_report(rankscope, server, tmp_path):
    file = tmp_path / "run.md"
    for title in ("first", "second"):
        rankscope.text("report", server.source, "--title", title, "-o", file)
    edited = file.read_text().replace("# second", "# mine!!")
    assert edited.startswith("# mine!!")
    file.write_text(edited)
    assert "no unedited report" in rankscope.fails(2, "report", tmp_path / "absent", "-o", file)
    assert file.read_text() == edited
    assert ".html or .md" in rankscope.fails(2, "report", server.source, "-o", tmp_path / "run.txt")
    assert "nothing runs" in rankscope.fails(1, "report", server.source, "--from", "900s",
                                             "-o", tmp_path / "a.md")
    assert list(tmp_path.iterdir()) == [file]


@pytest.fixture(params=["server", "relay"])
def contact(request, rankscope, server, tmp_path):
    if request.param == "server":
        yield server.contact
        return
    file = tmp_path / "relay.json"
    with running([rankscope.path, "serve", server.source, "--connection-file", file]):
        wait_until(file.exists)
        yield json.loads(file.read_text())


def test_whoever_serves_the_viewer_gives_the_same_file_without_a_token(rankscope, server, contact):
    client = Client.connect(contact["port"])
    client.greet(contact["token"])
    window, two_processes = {2: 2 * 60_000_000}, {2: {1: 1, 2: 2}}  # Signed numbers are doubled.
    client.send({ID: 2, REPORT: {1: window, 2: two_processes}})
    expected = html_of(rankscope, server.source, "--to=60000000ns", "--processes=1-2").source
    reply = client.receive()
    assert reply[LAST] and decode(reply[FILE])[2].decode() == expected
    assert contact["token"] not in expected and str(server.file) not in expected

    client.send({ID: 3, REPORT: {}})
    client.send({ID: 4, CANCEL: {1: 3}})
    assert failure_of(client.receive())[0] == CANCELLED
    client.send({ID: 5, REPORT: {2: {3: {1: "(", 2: 1}}}})
    code, sentence = failure_of(client.receive())
    assert code == BAD_REQUEST and "(" in sentence
    client.close()
