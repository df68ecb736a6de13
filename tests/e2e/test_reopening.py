"""What must be noticed when traces and stores are used a second time."""

import shutil

from cli_support import write_rank


def warnings_of(rankscope, *source):
    return {warning["kind"]: warning for warning in rankscope.json("info", *source)["warnings"]}


def test_a_copy_of_a_ranks_file_is_reported(rankscope, tmp_path):
    write_rank(tmp_path / "a.json")
    write_rank(tmp_path / "b.json", rank=1)
    assert not warnings_of(rankscope, tmp_path)
    shutil.copy(tmp_path / "a.json", tmp_path / "copy.json")
    assert warnings_of(rankscope, tmp_path)["repeated_file"]["count"] == 1


def test_a_new_skipped_file_is_reported_although_there_is_a_cache(rankscope, tmp_path):
    write_rank(tmp_path / "a.json")
    assert not warnings_of(rankscope, tmp_path)
    (tmp_path / "crashed.json").touch()
    assert "crashed.json" in warnings_of(rankscope, tmp_path)["skipped_file"]["message"]


def test_the_order_of_files_does_not_make_another_cache(rankscope, tmp_path):
    files = [write_rank(tmp_path / f"{rank}.json", rank) for rank in (0, 1)]
    cache = ["--cache-dir", tmp_path / "cache"]
    assert rankscope.json("tracks", *files, *cache) == rankscope.json("tracks", *reversed(files), *cache)
    assert len(rankscope.json("cache", "list", *cache)) == 1


def test_a_store_refuses_options_that_it_cannot_follow(rankscope, tmp_path):
    store, rules = tmp_path / "store", tmp_path / "rules"
    rankscope.text("import", write_rank(tmp_path / "a.json"), "-o", store)
    rules.write_text("io other")
    assert rankscope.json("profile", store, "--categories", rules)[0]["category"] == "communication"
    rules.write_text("io MPI_.*")
    assert "--categories cannot change" in rankscope.run("profile", store, "--categories", rules).stderr
    assert "--time-unit cannot change" in rankscope.run("profile", store, "--time-unit", "ms").stderr
