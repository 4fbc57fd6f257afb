"""The checks around a job, and what a failed one does to the job and to the runner."""

import json

import pytest
from toy_project import wait_until


def outcomes(report):
    return [(check["when"], check["name"], check["passed"]) for check in report["checks"]]


def test_a_report_records_the_checks_and_the_machine(toy, network):
    report = toy.glance("main", "main", "--require-no-public-ipv4")
    assert outcomes(report) == [
        (when, name, True)
        for when in ("before", "after")
        for name in ("no_public_ipv4", "forbidden_processes")
    ]
    assert report["runner"].keys() >= {
        "host",
        "kernel",
        "cpu_steal_pct",
        "governor",
        "turbo",
        "smt",
    }
    assert 0 <= report["measuring"]["steal_share"] <= 1
    assert "Checks passed before and after: no_public_ipv4" in toy.run("report", "1").stdout


def test_governor_turbo_and_smt_are_read_from_sysfs(toy):
    cpus = toy.user.folder / "cpu"
    files = {"cpufreq/policy0/scaling_governor": "performance", "smt/active": "0", "online": "0"}
    files |= {"cpufreq/policy1/scaling_governor": "powersave", "intel_pstate/no_turbo": "0"}
    for name, text in files.items():
        (cpus / name).parent.mkdir(parents=True, exist_ok=True)
        (cpus / name).write_text(text + "\n")
    mount = 'mount --bind "$0" /sys/devices/system/cpu && exec "$@"'
    toy.user.command[:0] = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, cpus]
    expected = {"governor": "performance,powersave", "turbo": "on", "smt": "off"}
    assert toy.glance("main", "main")["runner"].items() >= expected.items()


def test_a_failure_refuses_the_job_before_it_builds(toy):
    toy.user.start_script(toy.user.unwanted_program)
    report = toy.glance("main", "main", "all", "--enforce-run-mode", status=3)
    assert report["summary"] == "Job 1 was refused: its runner failed a check."
    assert report["message"].count("\nFAIL: ") == 2
    assert "sudo benchctl security mode run-mode" in report["message"]
    assert toy.log(report) == ""


def test_a_laptop_waits_for_a_forbidden_process_and_says_so(toy):
    intruder = toy.user.start_script(toy.user.unwanted_program)
    assert (
        "did not end within 1 s"
        in toy.run("compare", "main", "main", "--timeout=1s", status=3).stderr
    )
    client = toy.start("compare", "main", "main", "--max-pairs=1")
    assert any(f"waiting for {toy.user.unwanted_program}" in line for line in client.stderr)
    intruder.kill()
    client.communicate(timeout=180)
    assert client.returncode == 0


def test_a_laptop_measures_again_if_such_a_process_came_meanwhile(toy):
    opener = toy.gate()
    waits = f"sh -c 'until [ -e {opener} ]; do sleep 0.1; done' in-the-case; answer 0.001"
    toy.commit("main", {"build": None, "cases/quick/steady": waits})
    client = toy.start("compare", "main", "main", "--max-pairs=1")
    wait_until(lambda: toy.user.find_process("in-the-case"))
    intruder = toy.user.start_script(toy.user.unwanted_program)
    opener.touch()
    assert any("waiting for" in line and "attempt 2" in line for line in client.stderr)
    intruder.kill()
    client.communicate(timeout=180)
    assert client.returncode == 0


def test_a_failure_after_measuring_voids_the_samples_and_benches_the_runner(site):
    opener = site.toy.gate()
    site.start_controller().add_runner("r1").start()
    job = site.submit()
    site.wait_for_build(job)
    intruder = site.user.start_script(site.user.unwanted_program)
    opener.touch()
    report = site.json("watch", job, status=3)
    assert [passed for *_, passed in outcomes(report)] == [True, False]
    assert "time" not in report["cases"][0]

    site.wait_for_runner("r1", "unhealthy")
    job = site.submit()
    assert site.user.unwanted_program in site.json("queue")["jobs"][0]["obstacle"]
    intruder.kill()
    assert site.json("watch", job)["state"] == "succeeded"


def test_a_job_adds_checks_and_drops_none(site):
    marker = site.folder / "marker"
    marker.write_text("custom\n")
    own = {"enforce_run_mode": "yes", "expected_run_mode": "custom", "run_mode_path": "../marker"}
    site.start_controller().add_runner("r1", **own).start()
    flags = ["compare", "main", "main", "--max-pairs=1", "--forbidden-processes=other"]
    report = site.json(*flags)
    assert report["runner"]["run_mode"] == "custom"
    assert [check["detail"] for check in report["checks"][:2]] == [
        f"{marker} says 'custom'",
        f"none of these is running: other, {site.user.unwanted_program}",
    ]

    refused = site.json(*flags, "--expected-run-mode=stricter", status=3)
    assert [passed for _, name, passed in outcomes(refused) if name == "run_mode"] == [True, False]
    assert site.json(*flags)["state"] == "succeeded"  # One job's wish benches no runner.

    marker.write_text("stricter\n")
    site.wait_for_runner("r1", "unhealthy")
    job = site.submit("--expected-run-mode=stricter")
    assert site.json("report", job)["state"] == "queued"


def test_a_ruleset_that_was_changed_and_put_back_is_noticed(toy, network):
    opener = toy.gate()
    network.nft("add table inet kept")
    flags = ["--max-pairs=1", "--format=json", f"--expected-egress-sha256={network.ruleset_hash()}"]
    client = toy.start("compare", "main", "main", *flags)
    wait_until(lambda: toy.user.find_process("at-the-gate"))
    network.nft("add table inet opening")
    network.nft("delete table inet opening")
    opener.touch()
    report = json.loads(client.communicate(timeout=60)[0])
    assert client.returncode == 3
    assert [name for _, name, passed in outcomes(report) if not passed] == [
        "egress_policy_untouched"
    ]
    toy.run("compare", "main", "main", *flags)


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("enforce_run_mode", "perhaps", "'enforce_run_mode' must be true or false"),
        ("cpus", "0-999", "'cpus' must be a list of this machine's CPUs"),
        ("max_memory_gb", "-1", "'max_memory_gb' must be a number of gigabytes"),
        ("pause_units", ["--now"], "'pause_units' must be a list of systemd units"),
    ],
)
def test_an_agent_refuses_a_bad_setting(site, key, value, expected):
    assert expected in site.add_runner("r1", **{key: value}).start().refusal(status=2)


def test_an_embedded_agent_gives_a_bad_setting_to_its_user(toy):
    done = toy.run("compare", "main", "main", env={"DELTA_BENCH_CPUS": "some"}, status=2)
    assert "DELTA_BENCH_CPUS must be a list" in done.stderr
