"""What a report says of its problem, options, build and machine, each as a name and a text."""

from pathlib import PurePath
from typing import Any, Dict, Iterable, List, Mapping, Sequence

Facts = Dict[str, str]

# Parameters that change neither the work nor its speed, or that another fact holds.
IGNORED = {
    *"output resume overwrite edited walltime stall_timeout no_checkpoint".split(),
    *"expect baseline max_slowdown max_energy_error device cells particles per_rank".split(),
}
# Options with which it is still the same problem. Any other is taken for physics.
TUNING = [
    f"--{name}"
    for name in "transport kernel skin loopback steps warmup seed log-every checkpoint-every "
    "snapshot-every gadget".split()
]
BUILD = ["version", "revision", "sources", "compiler", "flags"]
LIBRARIES = ["MPI", "HDF5", "CUDA", "NCCL", "driver"]


def printable(text: str) -> str:
    """Control characters would spoil an SVG file or a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else printable(str(value))


def facts_of(report: Mapping[str, Any]) -> Facts:
    """Leaves out what the report does not know, which then differs from nothing."""
    hardware, versions = report["hardware"], report["versions"]
    build = report.get("provenance", {}).get("build", {"revision": "of release 0.1.0"})
    work = report.get("work", {})
    options = {
        "--" + name.replace("_", "-"): "unset" if value is None else value
        for name, value in report["parameters"].items()
        if name not in IGNORED
    }
    if report["parameters"].get("no_checkpoint"):
        options["--checkpoint-every"] = "never"
    if options.get("--potential"):
        options["--potential"] = PurePath(options["--potential"]).name
    facts = {
        "problem": report.get("problem"),
        "input": PurePath(report["input"] or "bench").name,
        "density": f"{work['density']:.3g}" if report["input"] and work.get("density") else None,
        "particles": f"{report['particles']:,}",
        "ranks": report["ranks"],
        "device": report["device"],
        "GPU": hardware.get("gpus") or hardware["gpu"],
        "CPU": hardware["cpu"],
        "SIMD": hardware["simd"],
        "threads": report["threads"],
        "transport": report["transport"] if report["ranks"] > 1 else None,
        **options,
        "EAM table": work.get("potential") if options["--interaction"] == "eam" else None,
        "version": versions["nbody"],
        "compiler": versions["compiler"],
        **build,
        "revision": build.get("revision") or build.get("sources"),
        **{name: versions[name.lower()] for name in LIBRARIES},
        "driver": versions.get("driver_release") or versions["driver"],
        "hosts": hardware.get("hosts") or hardware["host"],
    }
    return {name: as_text(value) for name, value in facts.items() if value not in (None, "")}


def is_physics(name: str) -> bool:
    return name in ("EAM table", "density") or (name.startswith("--") and name not in TUNING)


def values_of(all_facts: Iterable[Facts]) -> Dict[str, List[str]]:
    """Every value met, in the order met."""
    values: Dict[str, Dict[str, None]] = {}
    for facts in all_facts:
        for name, value in facts.items():
            values.setdefault(name, {})[value] = None
    return {name: list(met) for name, met in values.items()}


def differing(all_facts: Iterable[Facts]) -> List[str]:
    names = [name for name, values in values_of(all_facts).items() if len(values) > 1]
    # Of two facts that say the same, the first is enough.
    echoes = {"revision": "sources", "transport": "--transport", "--potential": "EAM table"}
    return [name for name in names if name not in {echoes.get(other) for other in names}]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(items: Sequence[str], most: int = 4) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def labels_for(groups: Sequence[Sequence[Facts]]) -> List[str]:
    """Names each group by the first three facts in which the groups differ."""
    values = [values_of(group) for group in groups]
    # What varies within each group is what the groups are plotted against.
    steady = {name for own in values for name, met in own.items() if len(met) == 1}
    summaries = [
        {name: some_of(sorted(met), 2) for name, met in own.items() if name in steady}
        for own in values
    ]
    names = differing(summaries)
    names = [name for name in names if name not in ("hosts", "ranks")] or names
    if "--interaction" in names:  # which brings its own options
        names = [name for name in names if name == "--interaction" or not name.startswith("--")]
    return [
        ", ".join([f"{name.lstrip('-')} {own[name]}" for name in names if name in own][:3])
        for own in summaries
    ]
