"""Completes what a reader found with the user's options, and refuses what nbody cannot honour."""

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements, units
from nbody_import.system import Array, Job, System, along


def _set_box(system: System, box: str | Array | None) -> None:
    if isinstance(box, np.ndarray):
        if system.image is not None and system.image.any():
            raise Refusal("has image flags, which hold in its own box only; leave out --box")
        system.edges = box
    elif box == "periodic" and system.edges is None:
        raise Refusal("has no box; give its lengths, as in --box 10,10,10")
    elif box == "open" or (box is None and not any(system.periodic)):
        if system.edges is not None and system.image is not None:
            system.position = system.position + along(system.edges, system.image)
        system.edges = system.image = None
    elif box is None and not all(system.periodic):
        raise Refusal("is periodic in some directions only; choose --box periodic or --box open")
    edges = system.edges
    if edges is not None and not (np.isfinite(edges).all() and np.linalg.matrix_rank(edges) == 3):
        raise Refusal("the box has no volume; correct it, or give another with --box")


def _set_masses(system: System, job: Job) -> None:
    is_metal = system.parameters.get("units") == "metal"
    if job.masses:
        if len(job.masses) != len(system.kinds):
            raise Refusal(f"has {len(system.kinds)} species; give --masses one value for each")
        system.mass = system.per_particle(job.masses)
    elif system.mass is None and is_metal and elements.are_symbols(names := system.names):
        system.mass = system.per_particle([elements.weights()[n.capitalize()] for n in names])
        job.notes.append("the masses are the standard atomic weights")


def settle(system: System, job: Job) -> None:
    if found := sorted(system.unsupported):
        what, option = " and ".join(found), f"--drop {','.join(found)}"
        if not system.unsupported.issubset(job.drop):
            raise Refusal(f"has {what}, which nbody would ignore; to do without them, add {option}")
        job.notes.append(f"dropped the {what}")
    _set_box(system, job.box)
    units.convert_to_nbody(system, job)
    _set_masses(system, job)
    for name in ("position", "velocity", "mass"):
        if (values := getattr(system, name)) is not None and not np.isfinite(values).all():
            raise Refusal(f"a {name} is not finite; correct it")
    if system.velocity is None:
        job.notes.append("no velocities were read, so the particles start at rest")
    # nbody passes over the elements unless it runs EAM.
    if system.edges is not None and elements.are_symbols(system.names):
        symbols = ("H" if name in elements.HYDROGEN_ISOTOPES else name for name in system.names)
        system.parameters["elements"] = ",".join(symbols)
