"""Completes what a reader found with the user's options, and refuses what nbody cannot honour."""

import numpy as np
from nbody_common.command import Refusal

from nbody_import import elements, units, water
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


def _settle_charges(system: System, job: Job) -> None:
    if system.charge is None:
        return
    if "charges" in job.drop or (system.units or job.units) in ("si", "micro", "nano"):
        system.charge = None  # In those units the Coulomb constant is not 1.
        system.unsupported.add("charges")
    elif "bonds" in system.unsupported:
        system.unsupported.add("charges")  # Without their bonds they would fall onto each other.
    elif abs(net := system.charge.sum()) > 1e-6 * abs(system.charge).max():
        job.notes.append(f"the net charge is {net:g}, so nbody needs --background")


def _refuse_unsupported(system: System, job: Job) -> None:
    if found := sorted(system.unsupported):
        what, option = " and ".join(found), f"--drop {','.join(found)}"
        if not system.unsupported.issubset(job.drop):
            reason = f" ({system.reason})" if system.reason else ""
            raise Refusal(
                f"has {what}, which nbody would ignore{reason}; to do without them, add {option}"
            )
        job.notes.append(f"dropped the {what}")


def settle(system: System, job: Job) -> None:
    _settle_charges(system, job)
    _refuse_unsupported(system, job)
    has_mixture = "pair" in system.parameters and (system.charge is not None or system.shape)
    if (job.cutoff or job.mix) and not has_mixture:
        raise Refusal("has no coefficients of water or ions; leave out --cutoff and --mix")
    _set_box(system, job.box)
    units.convert_to_nbody(system, job)
    _set_masses(system, job)
    for name in ("position", "velocity", "mass"):
        if (values := getattr(system, name)) is not None and not np.isfinite(values).all():
            raise Refusal(f"a {name} is not finite; correct it")
    if system.edges is None and (system.waters is not None or system.charge is not None):
        raise Refusal("has water or ions, which need a periodic box; give one with --box")
    if system.waters is not None and system.shape:
        water.make_rigid(system, system.waters, system.shape, job)
    if system.velocity is None:
        job.notes.append("no velocities were read, so the particles start at rest")
    # nbody passes over the elements unless it runs EAM.
    if system.edges is not None and elements.are_symbols(system.names):
        symbols = ("H" if name in elements.HYDROGEN_ISOTOPES else name for name in system.names)
        system.parameters["elements"] = ",".join(symbols)
