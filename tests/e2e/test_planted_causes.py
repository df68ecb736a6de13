"""`diagnose` on simulated MPI and OpenMP programs: it finds what was planted, and nothing else."""

import random
import re

import pytest
from mpi_simulator import MS, Run
from mpi_traces import write_otf2, write_paje
from planted_programs import FAULTY, HEALTHY, Plot

WRITERS = {"otf2": write_otf2, "paje": write_paje}
TOLERANCE = 0.05


class Trial:
    """One seeded run of a program, with the diagnoses of the whole and of some windows."""

    def __init__(self, rankscope, folder, name, seed, form=None, skew=0, noise=0.008):
        plant, least, most, forms = {**FAULTY, **HEALTHY}[name]
        chance = random.Random(f"{name} {seed}")
        self.form = form or chance.choice(forms)
        self.plot = Plot(chance, min(chance.randint(least, most), chance.randint(least, most)))
        program = plant(self.plot)
        self.run = Run(program, self.plot.size, chance, chance.uniform(noise / 8, noise), self.plot.rate)
        offsets = [chance.randint(0, skew) for _ in range(self.plot.size)]
        self.path = WRITERS[self.form](self.run, folder, offsets)
        starts = [chance.randrange(70) for _ in range(self.plot.windows)]
        windows = [f"diagnose --from {start}% --to {chance.randint(start + 20, 100)}%" for start in starts]
        self.whole, *self.windows, self.calls, self.tracks = rankscope.batch(
            self.path, ["diagnose", *windows, "slots", "tracks"], "--threads", 1)

    def fits(self, finding, cause):
        is_named = cause.function and (self.form != "paje" or cause.function.startswith("MPI_"))
        return (finding["kind"] in cause.kinds and finding["process"] in cause.processes
                and (not is_named or finding["function"] == cause.function))

    def check_laws(self):
        for answer in (self.whole, *self.windows):
            parts = {row["part"]: row["ns"] for row in answer["account"]}
            total, findings = sum(parts.values()), answer["findings"]
            slack = len(parts) * self.plot.size
            assert total == pytest.approx(self.plot.size * (answer["to_ns"] - answer["from_ns"]), abs=slack)
            assert sum(finding["lost_ns"] for finding in findings) <= total - parts["useful"] + slack
            assert findings or 2 * parts["useful"] + slack >= total
            for finding in findings:
                assert finding["share"] == pytest.approx(finding["lost_ns"] / total, abs=0.001)
                assert not finding["function"] or self.example_shows(finding), finding
        for finding in self.whole["findings"]:
            if finding["waits_in"]:
                assert finding["lost_ns"] <= self.time_in(finding["waits_in"])
            if re.search(r"\b(once|only)\b", finding["text"].lower()):
                assert any("slow_iteration" in cause.kinds for cause in self.plot.causes)

    def example_shows(self, finding):
        """The head of a chain may only be the partner of those who call the function."""
        calls = [call for call in self.calls if call["function"] == finding["function"]]
        own = [call for call in calls if self.tracks[call["track"]]["process"] == finding["process"]]
        return any(call["end_ns"] > finding["example_from_ns"] and call["begin_ns"] < finding["example_to_ns"]
                   for call in own or calls)

    def time_in(self, function):
        return sum(time if what == "leave" else -time for events in self.run.events.values()
                   for time, what, *details in events if what in ("enter", "leave") and details == [function])

    def check_causes(self):
        findings, causes = self.whole["findings"], self.plot.causes
        for finding in findings:
            true = causes + self.plot.side_effects
            assert any(self.fits(finding, cause) for cause in true), "wrong: " + finding["text"]
        for cause in causes:
            assert any(self.fits(finding, cause) for finding in findings), f"missed: {cause}"
        least, most = (sum(self.run.lost[part] for part in parts)
                       for parts in (self.plot.least, self.plot.most))
        lost = sum(finding["lost_ns"] for finding in findings)
        assert (1 - TOLERANCE) * least <= lost <= (1 + TOLERANCE) * most, f"{lost} is not {least} to {most}"

    def check_windows(self):
        """A window may show a fault as another kind, but it blames no other process."""
        suspects = {None}.union(*(cause.processes for cause in self.plot.causes))
        # Chains and moving imbalance do have other culprits in a part of the run.
        if all(len(cause.processes) == 1 and cause.processes != (None,) and "serialisation" not in cause.kinds
               for cause in self.plot.causes):
            for answer in self.windows:
                assert all(finding["process"] in suspects for finding in answer["findings"]), "in a window"

    def check_health(self):
        for answer in (self.whole, *self.windows):
            assert [finding["text"] for finding in answer["findings"]] == []


@pytest.mark.parametrize("name", FAULTY)
def test_the_planted_cause_is_found_and_no_other(rankscope, tmp_path, name):
    trial = Trial(rankscope, tmp_path, name, 0)
    trial.check_laws()
    trial.check_causes()
    trial.check_windows()


@pytest.mark.parametrize("name", ["straggler_in_all_reduce", "late_sender", "late_receiver", "chain",
                                  "slow_host_in_waitall"])
def test_clocks_that_are_apart_change_no_finding(rankscope, tmp_path, name):
    trial = Trial(rankscope, tmp_path, name, 1, skew=200 * MS)
    trial.check_laws()
    trial.check_causes()


def test_clock_errors_that_contradict_nothing_are_not_passed_off_as_transfer(rankscope, tmp_path):
    trial = Trial(rankscope, tmp_path, "straggler_in_all_reduce", 1, skew=20 * MS)
    texts = {finding["kind"]: finding["text"] for finding in trial.whole["findings"]}
    assert "straggler" in texts and "cannot tell how much of that is waiting" in texts["communication"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_program_has_no_finding(rankscope, tmp_path, name):
    trial = Trial(rankscope, tmp_path, name, 0)
    trial.check_laws()
    trial.check_health()
