"""SIGKILL for the controller, an agent or a client, at random. benchmarks/kills runs 1,000."""

import json
import os
import random
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing

from toy_project import wait_until

KILLS = int(os.environ.get("KILLS", "12"))
SEED = int(os.environ.get("KILLS_SEED", "1"))
# One mark for each process, since the number of steps depends on how busy the machine is.
CASE = """[ -n "${mark:-}" ] || echo mark "${mark:=$(cat /proc/sys/kernel/random/uuid)}"
sleep 0.002; answer 0.001"""


def query(site, sql):
    with closing(sqlite3.connect(site.folder / "state/bench.db", timeout=30)) as database:
        return database.execute(sql).fetchall()


def marks_of_last_attempt(site, job):
    return re.findall(r"mark (\S+)", re.split(r"\[attempt \d+\]", site.log(job))[-1])


class Client:
    def __init__(self, site, seed):
        self.seed = seed
        self.progress = site.folder / f"client-{seed}.txt"
        self.was_killed = False
        with self.progress.open("w") as progress:
            flags = ["--max-pairs=2", "--format=json", f"--seed={seed}", "--retry-delay=0"]
            self.process = site.start("compare", "main", "main", *flags, stderr=progress)

    def acknowledged_job(self):
        return next(iter(re.findall(r"Job (\d+)", self.progress.read_text())), None)


def test_kills_lose_nothing_and_store_nothing_twice(site):
    draw = random.Random(SEED)
    site.toy.commit("main", {"cases/quick/steady": CASE})
    site.controller.configure(max_running_jobs=2, max_attempts=1000)
    agents = [site.add_runner(name).start() for name in ("r1", "r2")]
    site.start_controller()
    undisturbed = site.json("compare", "main", "main", "--max-pairs=2", "--seed=0")
    marks = len(marks_of_last_attempt(site, undisturbed["job"]))
    assert marks > 0

    clients, kills = [], Counter()
    while kills.total() < KILLS:
        victim = draw.choice(["controller", "agent", "client"])
        living = [client for client in clients if client.process.poll() is None]
        if not living or query(site, "SELECT COUNT(*) < 2 FROM jobs WHERE state = 'QUEUED'")[0][0]:
            clients.append(Client(site, len(clients) + 1))
            living.append(clients[-1])
        time.sleep(draw.choice([0.03, 0.3, 1.5]) * draw.random())  # The random moment.
        if victim == "client":
            client = draw.choice(living)
            if client.process.poll() is not None:
                continue
            client.was_killed = True
            client.process.kill()
            client.process.wait()
        else:
            service = site.controller if victim == "controller" else draw.choice(agents)
            assert service.process.poll() is None, service.log()
            service.kill()
            service.start()
        kills[victim] += 1
        busy = query(site, "SELECT runner FROM jobs WHERE state = 'RUNNING'")
        assert len(busy) == len(set(busy))

    for client in clients:
        output = client.process.communicate(timeout=300)[0]
        if not client.was_killed:
            assert client.process.returncode == 0, client.progress.read_text()
            assert json.loads(output)["settings"]["seed"] == client.seed
    wait_until(lambda: not site.json("queue")["jobs"], seconds=300)

    seeds = {}
    for (job,) in query(site, "SELECT CAST(id AS TEXT) FROM jobs"):
        report = site.json("report", job)
        assert (report["state"], report["cases"][0]["pairs"]) == ("succeeded", 2)
        seen = marks_of_last_attempt(site, job)
        assert len(seen) == len(set(seen)) == marks
        seeds[job] = report["settings"]["seed"]
    assert len(set(seeds.values())) == len(seeds)
    for client in clients:
        if job := client.acknowledged_job():
            assert seeds[job] == client.seed
    attempts = query(site, "SELECT SUM(attempt) FROM jobs")[0][0]
    print(f"Kills: {dict(kills)}. All {len(seeds)} jobs succeeded, in {attempts} attempts.")
