"""Made-up runs whose right figures are known."""

import csv
import json
import re
from datetime import datetime, timedelta
from html import unescape
from statistics import mean

STEPS = 1000
EPOCH = datetime(2026, 3, 1, 2)
IDLE = dict.fromkeys(["lists", "tree", "migrate", "reduce"], 0)


def spread(values):
    return {"min": min(values), "mean": mean(values), "max": max(values)}


def merged(report, changes):
    for name, value in changes.items():
        is_part = isinstance(value, dict) and name in report
        report[name] = merged(report[name], value) if is_part else value
    return report


def rank_rows(computing, transfer, jitter, pairs, core_wait, host):
    return [
        {
            "rank": rank,
            "host": f"{host}{rank // 2}",
            "particles": 1000,
            "pairs": pairs[rank] if pairs else 40_000,
            "forces": seconds,
            "halo": transfer,
            **IDLE,
            "wait": max(computing) - seconds + jitter,
            "core_wait": core_wait[rank] if core_wait else 0,
        }
        for rank, seconds in enumerate(computing)
    ]


def make_run(
    path, computing, transfer=0, jitter=0, pairs=(), core_wait=(), host="n", day=None, **changes
):
    """`computing` has each rank's seconds. Without a `day`, runs start a minute apart."""
    rows = rank_rows(computing, transfer, jitter, pairs, core_wait, host)
    seconds, particles = max(computing) + transfer + jitter, changes.get("particles", 32_000)
    path.mkdir(parents=True)
    minutes = len(list(path.parent.iterdir())) if day is None else 1440 * day
    started = EPOCH + timedelta(minutes=minutes, milliseconds=1)
    report = {
        **{"status": "finished", "error": None, "input": None, "particles": particles},
        **{"step": STEPS, "steps_timed": STEPS, "ranks": len(rows), "threads": 1},
        **{"device": "cpu", "transport": "mpi", "hash": "00000000000000aa", "numerics_version": 1},
        "rate": particles * STEPS / seconds,
        "loop_seconds": seconds,
        "phases": {
            name: spread([row[name] for row in rows]) for name in ("forces", "halo", "wait", *IDLE)
        },
        "core_wait": spread([row["core_wait"] for row in rows]),
        "efficiency": {
            "load_balance": mean(computing) / max(computing),
            "communication": max(computing) / seconds,
        },
        "particles_per_rank": spread([1000]),
        "parameters": {"interaction": "lj", "precision": "mixed", "seed": 1, "transport": "auto"},
        "provenance": {
            "started": started.isoformat(timespec="milliseconds") + "Z",
            "command": "nbody bench lj",
            "build": {"revision": "abc1234", "compiler": "GNU 12", "flags": "-O3"},
        },
        "versions": {"nbody": "0.2.0", "compiler": "GNU 12", "mpi": "Open MPI v4"}
        | dict.fromkeys(["hdf5", "cuda", "nccl", "driver"]),
        "hardware": {"hosts": sorted({row["host"] for row in rows}), "host": rows[0]["host"]}
        | {"nodes": (len(rows) + 1) // 2, "cpu": "EPYC", "simd": "avx2", "gpu": None},
    }
    (path / "report.json").write_text(json.dumps(merged(report, changes)))
    with (path / "ranks.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def as_of_first_release(path):
    report = json.loads((path / "report.json").read_text())
    for name in ("provenance", "efficiency", "core_wait"):
        del report[name]
    del report["phases"]["wait"], report["hardware"]["hosts"]
    report["versions"]["nbody"] = "0.1.0"
    (path / "report.json").write_text(json.dumps(report))
    (path / "ranks.csv").unlink()


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def texts_in(page):
    """What the figures of a page say."""
    return [unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", page)]
