"""Results that another CI sends to a real controller over HTTP."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from result_files import write_result

ROUTE = "/api/results?project=toy"


def pair_file(slowdown):
    pairs = (
        {
            "case": "scan",
            "base_ms": [10 + n / 50, 10],
            "candidate_ms": [10 * slowdown, 10 * slowdown],
        }
        for n in range(20)
    )
    return "".join(json.dumps(pair) + "\r\n" for pair in pairs).encode("utf-8-sig")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_key_stores_once_also_after_archiving_and_other_content_conflicts(
    site, database, request
):
    if database == "postgresql":
        site.controller.configure(database=request.getfixturevalue("postgresql").url)
    site.start_controller()
    body, other = (write_result(site.folder, n).read_bytes() for n in (1, 2))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: site.post(ROUTE, body, Idempotency_Key="a"), range(8)))
    assert sorted(status for status, _, _ in answers) == [200] * 7 + [201]
    (job,) = {reply["job"] for _, reply, _ in answers}
    (line,) = json.loads(site.get("/api/history?case=scan")[1])["lines"]
    assert [point["job"] for point in line["points"]] == [job]

    site.run("archive", "run", "--all")
    assert site.post(ROUTE, body, Idempotency_Key="a")[:2] == (200, {"job": job, "is_new": False})
    status, reply, _ = site.post(ROUTE, other, Idempotency_Key="a")
    assert (status, f"belongs to job {job}" in reply["error"]) == (409, True)
    assert [site.post(ROUTE, other)[0] for _ in range(2)] == [201, 200]
    assert site.json("archive", "audit")["results"] == 4


def test_sent_results_are_marked_unsigned_and_apart_from_a_runners(site):
    base, head = site.toy.git("rev-parse", "main"), site.toy.commit("main", {"x": "x"})
    site.start_controller().add_runner("r1").start()
    site.json("compare", base, head)
    body = pair_file(1.5).replace(b"scan", b"steady")
    job = site.post(f"{ROUTE}&base={base}&candidate={head}", body)[1]["job"]
    (site.user.folder / "pairs.jsonl").write_bytes(body)
    of_file = site.user.json("report", "pairs.jsonl")
    named_like_runner = write_result(site.folder, 1, {"steady": [1.0]}, host="r1").read_bytes()
    of_one_side = site.post(ROUTE, named_like_runner)[1]["job"]
    for _ in ("hot", "archived"):
        report = site.json("report", job)
        assert (report["outcome"], report["cases"]) == ("regressed", of_file["cases"])
        assert site.json("report", job, "--noise-threshold=0.6")["outcome"] == "clear"
        for number in (job, of_one_side):
            assert site.json("report", number)["sent_by"] == "admin"
            assert "No runner measured or signed" in site.get(f"/jobs/{number}")[1]
            assert "no signature" in site.run("verify", number, status=3).stderr
        runs = json.loads(site.get("/api/runs")[1])["runs"]
        assert [(run["kind"], run["runner"] or "") for run in runs] == [
            ("sent", ""),
            ("sent", ""),
            ("compare", "r1"),
        ]
        assert site.json("changes", "--since", base)["outcome"] == "clear"
        lines = site.json("history", "steady")["lines"]
        assert [line["series"]["fixtures"] == "sent" for line in lines].count(False) == 1
        site.run("archive", "run", "--all")
    site.run("continue", job, status=2)


def test_only_a_token_that_may_submit_gets_in_within_the_limits(site):
    site.controller.configure(pages="public")
    site.start_controller()
    reader = site.json("token", "add", "reader", "--read-only")["token"]
    body = pair_file(1)
    assert site.post(ROUTE, body, Authorization=None)[0] == 401
    assert site.post(ROUTE, body, Authorization="Bearer wrong")[0] == 401
    assert site.post(ROUTE, body, Authorization=f"Bearer {reader}")[0] == 403
    for path, wrong, words in [
        ("/api/results", body, "name the project"),
        (ROUTE, b"", "empty"),
        (ROUTE, body[:-30], "the body:20"),
        (ROUTE, b'{"schema_version": 2}', "schema_version must be 1"),
        (ROUTE + "&base=%00", body, "printable"),
    ]:
        status, reply, _ = site.post(path, wrong)
        assert (status, words in reply["error"]) == (400, True), reply
    assert site.post(ROUTE, b" " * (16 * 2**20 + 1))[0] == 413
    assert json.loads(site.get("/api/runs")[1])["runs"] == []

    host, port = site.http.split(":")
    with socket.create_connection((host, int(port))) as waiting:
        header = f"Authorization: Bearer {site.token}\r\nExpect: 100-continue\r\nContent-Length: 9"
        waiting.sendall(f"POST {ROUTE} HTTP/1.1\r\n{header}\r\n\r\n".encode())
        assert waiting.recv(100).startswith(b"HTTP/1.1 100 ")

    hasty = {"Authorization": "Bearer " + site.json("token", "add", "hasty")["token"]}
    answers = [site.post(ROUTE, b"", **hasty) for _ in range(601)]
    assert [status for status, _, _ in answers] == [400] * 600 + [429]
    assert 0 < int(answers[-1][2]["Retry-After"]) <= 61
    assert site.post(ROUTE, body)[0] == 201
