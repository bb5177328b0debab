"""The rows of the benchmark table: named problems, with their options and their peers."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Workload:
    name: str
    words: str  # that follow `nbody bench`
    quoted_peer: str = ""
    # Per second, by card. docs/performance.md says how each peer ran.
    quoted: dict[str, float] = field(default_factory=dict)
    # For peers that run beside it.
    melt_cells: int = 0
    water_cells: int = 0

    @property
    def on_two_cpu_ranks(self) -> bool:
        return "--device cpu" in self.words

    @property
    def counts_interactions(self) -> bool:
        return self.words.startswith("direct")

    @property
    def unit(self) -> str:
        return "interactions/s" if self.counts_interactions else "particle-steps/s"


LAMMPS_2M = {"H100": 1431e6, "H200": 1486e6}
WORKLOADS = (
    Workload("lj-32k", "lj-32k-long", "GROMACS", {"H100": 693e6, "H200": 736e6}, 20),
    Workload("lj-256k", "lj-256k", "GROMACS", {"H100": 1284e6, "H200": 1441e6}, 40),
    Workload("lj-2m", "lj-2m", "LAMMPS mixed", LAMMPS_2M, 80),
    Workload("lj-16m", "lj-16m", "LAMMPS mixed at 2 M", LAMMPS_2M),
    Workload("lj-64m", "lj-16m --cells 252 --steps 300"),
    Workload(
        "lj-2m-double",
        "lj-2m --precision double",
        "LAMMPS double",
        {"H100": 1181e6, "H200": 1267e6},
    ),
    Workload("lj-2m-langevin", "lj-2m --thermostat langevin --temperature 0.72 --damping 0.1"),
    Workload("lj-32k-loopback", "lj-32k-long --loopback"),
    Workload("lj-256k-loopback", "lj-256k --loopback"),
    Workload("lj-2m-loopback", "lj-2m --loopback"),
    Workload("eam-256k", "eam-256k", "LAMMPS mixed", {"H100": 352e6, "H200": 352e6}),
    Workload("eam-2m", "eam-2m", "LAMMPS mixed", {"H100": 511e6, "H200": 510e6}),
    Workload("water-17k", "water-17k", "GROMACS", {"H200": 203e6}, water_cells=3),
    Workload("water-140k", "water-140k", "GROMACS", {"H200": 328e6}, water_cells=6),
    Workload("water-1m", "water-1m", "GROMACS", {"H200": 389e6}, water_cells=12),
    Workload("water-30m", "water-30m"),
    Workload("direct-262k", "direct-262k", "CUDA sample FP32", {"H100": 1843e9, "H200": 1829e9}),
    Workload(
        "direct-262k-double",
        "direct-262k --precision double",
        "CUDA sample FP64",
        {"H100": 698e9, "H200": 695e9},
    ),
    Workload("tree-1m", "tree-1m", "Bonsai at equal error", {"H200": 75e6}),
    Workload("tree-8m", "tree-8m"),
    Workload("tree-10m", "tree-8m --particles 10485760 --steps 10"),
    Workload("cosmology-16m", "cosmology-16m"),
    Workload("cosmology-134m", "cosmology-134m"),
    Workload("cpu-lj-32k", "lj-32k --device cpu", melt_cells=20),
    Workload("cpu-water-17k", "water-17k --steps 200 --device cpu", water_cells=3),
)
