"""Finds the blocks of code in the README and the manual."""

import itertools
import re
import shlex
import textwrap
from dataclasses import dataclass

from programs import ROOT

PAGES = sorted([*ROOT.glob("README.md"), *(ROOT / "docs").rglob("*.md")])
PROGRAMS = ("rankscope", "rankscope-server", "rankscope-synth")
OPERATORS = ("|", "&&", "||", "&", ";")
PIECES = re.compile(r"""
    <!--\ not\ run(?P<below>\ below)?:\ [^>]+-->
  | ^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$
  | (?<=\n\n)(?P<indented>(?:\ {4}.*\n)+)
""", re.M | re.X)


@dataclass
class Block:
    language: str
    code: str
    runs: bool


def blocks(page):
    """Shell and Python blocks. One without a language is shell if it calls a program of ours."""
    skip_next = skip_rest = False
    for piece in PIECES.finditer(page.read_text()):
        if piece[0].startswith("<!--"):
            skip_next, skip_rest = True, skip_rest or bool(piece["below"])
            continue
        language, code = piece["language"], piece["fenced"] or textwrap.dedent(piece["indented"] or "")
        if language == "console":
            code = "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", code, re.M))
        if language in ("sh", "bash", "console") or not language and is_bare_shell(code):
            yield Block("sh", code, runs=not (skip_next or skip_rest) and shows_our_work(code))
        elif language == "python":
            yield Block("python", code, runs=not (skip_next or skip_rest))
        skip_next = False


def is_bare_shell(code):
    starts = re.search(r"(^|\| |^(mpirun|srun|ssh) .* )rankscope(-server|-synth)? ", code, re.M)
    return starts and "[options]" not in code


def shows_our_work(code):
    """Instructions for building are left to scripts/check-install."""
    return bool(invocations(code)) or "docs/examples/" in code


def invocations(code):
    """The words of each call of one of our programs, from its name on."""
    found = []
    for line in code.replace("\\\n", " ").splitlines():
        for _, command in itertools.groupby(shlex.split(line, comments=True), OPERATORS.__contains__):
            words = [word.removeprefix("build/bin/") for word in command]
            start = next((i for i, word in enumerate(words[:-1]) if word in PROGRAMS), None)
            if start == 0 or start and words[0] in ("mpirun", "mpiexec", "srun", "ssh"):
                found.append(words[start:])
    return found
