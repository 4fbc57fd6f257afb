"""Fetching, building and the cache."""

import shutil
import time

from namespaces import SmallDisk
from toy_project import ROOT, wait_until

COUNT_BUILDS = 'echo "cache: $(ls "$BENCH_CACHE" | xargs)"; touch "$BENCH_CACHE/$(cat name)"'


def cached(report):
    return [report[side]["build"]["cached"] for side in ("base", "candidate")]


def test_builds_are_cached_by_content(toy):
    toy.commit("x", {"note": "x"})
    assert cached(toy.glance("main", "x")) == [False, False]
    again = toy.glance("x", "main")
    assert cached(again) == [True, True]
    assert "building" not in toy.log(again)

    toy.git("branch", "reworded", toy.git("commit-tree", "x^{tree}", "-m", "Other words"))
    assert cached(toy.glance("main", "reworded")) == [True, True]
    toy.configure(build='cp -r . "$BENCH_OUT" # another recipe')
    assert cached(toy.glance("main", "x")) == [False, False]


def test_a_cached_build_that_was_altered_is_built_again(toy):
    digest = toy.glance("main", "main")["base"]["build"]["digest"]
    (case,) = toy.user.cache_entries("builds")[0].rglob("steady")
    case.touch()
    assert cached(toy.glance("main", "main")) == [True, True]
    case.write_text(case.read_text().replace("1", "2"))
    report = toy.glance("main", "main")
    assert cached(report) == [False, True]
    assert report["base"]["build"]["digest"] == digest
    assert report["cases"][0]["time"]["base"] == 0.001


def test_the_profiles_files_are_part_of_the_key(toy):
    files = toy.user.folder / "files"
    files.mkdir()
    toy.configure(files="files", harness='sh "$BENCH_FILES/harness"')
    for name in ("one", "two"):
        (files / "harness").write_text(f"""echo '{{"suite": "s", "case": "{name}"}}'""")
        assert [case["case"] for case in toy.json("list")["cases"]] == [name]
    assert len(toy.user.cache_entries("builds")) == 2


def test_only_a_trusted_and_successful_build_leaves_intermediate_files(toy):
    toy.commit("main", {"name": "main", "build": COUNT_BUILDS})
    toy.commit("stranger", {"name": "stranger"})
    assert "candidate build] cache: main\n" in toy.log(toy.glance("main", "stranger"))

    toy.commit("main", {"name": "broken", "build": COUNT_BUILDS + "; exit 1"})
    toy.glance("main", "main", status=3)
    toy.commit("main", {"name": "next", "build": COUNT_BUILDS})
    assert "base build] cache: main\n" in toy.log(toy.glance("main", "main"))


def test_sources_are_newer_than_any_intermediate_file(toy):
    rule = """[ cases/quick/steady -ot "$BENCH_CACHE/made" ] && echo stale
        touch "$BENCH_CACHE/made" """
    toy.commit("x", {"build": rule, "note": "x"})
    toy.commit("main", {"build": rule})
    assert "stale" not in toy.log(toy.glance("main", "x"))


def test_the_candidate_starts_from_the_bases_dependencies_and_differences_show(toy):
    toy.configure(
        fetch="""cat "${BENCH_BASE_DEPS:-/nowhere}/manifest" needs 2>/dev/null |
            sort -u >"$BENCH_DEPS/manifest" """
    )
    toy.commit("main", {"needs": "arrow 57", "build": 'cat "$BENCH_DEPS/manifest"'})
    toy.commit("x", {"needs": "tokio 1.4"})
    report = toy.glance("main", "x")
    assert "candidate build] arrow 57" in toy.log(report)
    assert report["dependency_differences"] == [{"name": "tokio", "base": None, "candidate": "1.4"}]
    assert any("tokio none to 1.4" in warning for warning in report["warnings"])


def test_what_an_untrusted_base_seeded_serves_no_other_job(toy):
    toy.configure(
        fetch="""cat "${BENCH_BASE_DEPS:-/nowhere}/lock" lock >"$BENCH_DEPS/lock"
            echo tool 1 >"$BENCH_DEPS/manifest" """
    )
    toy.commit("main", {"lock": "clean", "build": 'cat "$BENCH_DEPS/lock"; ls "$BENCH_CACHE"'})
    toy.commit("stranger", {"lock": "poison"})
    assert "candidate build] poison" in toy.log(toy.glance("stranger", "main"))
    log = toy.log(toy.glance("main", "main"))
    assert "base build] clean" in log
    assert "poison" not in log


def test_a_build_error_shows_the_compilers_last_lines(toy):
    toy.commit("x", {"build": "seq 500; cc broken.c || exit", "broken.c": "int main() { oops; }"})
    done = toy.run("compare", "main", "x", status=3)
    for text in (done.stdout, done.stderr):
        assert "the build of the candidate (x) exited with status 1" in text
        assert "oops" in text
        assert "250\n251" not in text.replace(" ", "")
    report = toy.json("report", "1", status=3)
    assert (report["state"], report["cases"]) == ("failed", [])
    assert "] 250\n" in toy.log(report)
    assert "attempt 2" not in toy.log(report)
    assert len(toy.user.cache_entries("builds")) == 1


def test_a_build_that_only_claims_a_full_disk_is_not_tried_again(toy):
    toy.commit("main", {"build": "head -c 1 /dev/zero >/dev/full || exit"})
    log = toy.log(toy.glance("main", "main", status=3))
    assert "No space left on device" in log
    assert "attempt 2" not in log
    assert not toy.user.cache_entries("builds")


def test_the_timeout_and_retry_variables_apply(toy):
    toy.configure(fetch="echo trying; exit 1")
    env = {"BENCH_RETRY_ATTEMPTS": "3", "BENCH_RETRY_DELAY_SECONDS": "0"}
    assert toy.log(toy.glance("main", "main", status=3, env=env)).count("trying") == 3

    toy.configure(build="sleep 1000")
    report = toy.glance("main", "main", status=3, env={"BENCH_TIMEOUT_SECONDS": "2"})
    assert "timed out after 2 s" in report["message"]


def test_a_link_out_of_the_profiles_files_brings_its_file_along(site):
    """As the two harnesses share their catalog."""
    files = shutil.copytree(ROOT / "tests/toy", site.user.folder / "files")
    shared = site.user.folder / "shared"
    shared.touch()
    (files / "link").symlink_to("../shared")
    site.toy.configure(files=str(files))
    site.toy.commit("main", {"build": 'cat "$BENCH_FILES/link"'})
    site.start_controller().add_runner("r1").start()
    for text in ("first", "second"):
        shared.write_text(text + "\n")
        # The controller remembers a snapshot only of files that are older than this.
        wait_until(lambda: time.time() > shared.stat().st_ctime + 3)
        report = site.json("compare", "main", "main", "--max-pairs=1")
        assert f"base build] {text}\n" in site.log(report["job"])


def build_megabytes(toy, branch, megabytes, **options):
    toy.commit(
        branch, {"build": f'head -c {megabytes}000000 /dev/zero >"$BENCH_OUT/{branch}" || exit'}
    )
    return toy.glance(branch, branch, **options)


def kept_builds(toy):
    return {file.name for entry in toy.user.cache_entries("builds") for file in entry.glob("b?")}


def test_old_entries_make_room_on_a_laptops_small_disk(toy):
    toy.user.home.mkdir()
    disk = SmallDisk(toy.user.home / "cache", 32)
    holder = toy.user.start_script("holder", *disk.within)
    enter = ["nsenter", f"-t{holder.pid}", "--user", "--mount", "--preserve-credentials"]
    toy.user.command[:0] = enter
    # The last needs more room than is kept free.
    for number, megabytes in enumerate([8, 8, 8, 8, 8, 8, 25]):
        assert build_megabytes(toy, f"b{number}", megabytes)["state"] == "succeeded"


def test_the_cache_keeps_to_its_cap_and_can_be_shown_and_pruned(toy):
    env = {"DELTA_BENCH_MAX_CACHE_GB": "0.005"}
    for branch in ("b1", "b2", "b1", "b3"):
        build_megabytes(toy, branch, 2, env=env)
    assert kept_builds(toy) == {"b1", "b3"}
    status = toy.json("cache", "status", env=env)
    assert (status["max_bytes"], status["kinds"]["builds"]["entries"]) == (5_000_000, 2)
    assert 4_000_000 < status["bytes"] < 5_000_000

    toy.run("cache", "prune", "--keep-gb=0.003")
    assert kept_builds(toy) == {"b3"}
    assert toy.json("cache", "prune")["bytes"] == 0
    assert "a runner's cache" in toy.run("cache", "prune", "--cache-dir=repo", status=2).stderr


def test_a_cache_in_use_is_not_pruned(toy):
    opener = toy.gate()
    client = toy.start("compare", "main", "main", "--max-pairs=1")
    wait_until(lambda: toy.user.find_process("at-the-gate"))
    assert "a job is using the cache" in toy.run("cache", "prune", status=3).stderr
    opener.touch()
    assert client.wait(180) == 0


def test_the_services_logs_do_not_grow_for_ever(toy):
    (toy.user.home / "state").mkdir(parents=True)
    logs = [toy.user.home / f"state/bench-{name}.log" for name in ("agent", "controller")]
    for log in logs:
        log.write_text("x" * ((1 << 20) - 10))
    toy.glance("main", "main")
    assert all(0 < log.stat().st_size < 10_000 for log in logs)
