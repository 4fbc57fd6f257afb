"""Result files in delta-rs-benchmarking's schema, to import."""

import json


def write_result(folder, number, times=None, month="2025-01", **context):
    """Run `number` of that month. `times` has each case's samples."""
    times = times or {"scan": [10.5 + number, 11.25], "merge": [0.1 * (number + 1)]}
    document = {
        "schema_version": 1,
        "context": {
            "label": f"run-{number}",
            "git_sha": f"{number:040x}",
            "created_at": f"{month}-02T{number // 60:02}:{number % 60:02}:00.123456789Z",
            "host": "example-runner",
            "suite": "all",
            "scale": "sf1",
            **context,
        },
        "cases": [
            {
                "case": name,
                "success": True,
                "samples": [{"elapsed_ms": ms, "metrics": {"rows_processed": 7}} for ms in samples],
            }
            for name, samples in times.items()
        ],
    }
    file = folder / f"{month}-{number:04}" / "all.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document, indent=2))
    return file
