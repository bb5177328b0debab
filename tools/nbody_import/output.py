"""Writes the input, and says how to run it.

A command leaves in capitals whatever the file does not state, so that nbody refuses it until it is
filled in, and none of nbody's defaults stands in for the matter at hand.
"""

import io
import re
import shlex
from itertools import combinations_with_replacement
from pathlib import Path

import h5py
import numpy as np
from nbody_common.command import replacing

from nbody_import.system import System

MOST_LISTED = 20


def write_input(system: System, path: Path, overwrite: bool) -> None:
    datasets = {"id": system.ids, "box/edges": system.edges}
    fields = "position velocity mass species image charge molecule".split()
    datasets |= {name: getattr(system, name) for name in fields}
    # Made in memory, since h5py can crash on a full disk.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.create_group("h5md").attrs["version"] = [1, 1]
        file.create_group("h5md/author").attrs["name"] = np.bytes_("unknown")
        file.create_group("h5md/creator").attrs["name"] = np.bytes_("nbody-import")
        box = file.create_group("particles/all/box")
        box.attrs["dimension"] = 3
        box.attrs["boundary"] = np.array(["none" if system.edges is None else "periodic"] * 3, "S")
        for name, values in datasets.items():
            if values is not None:
                file.create_dataset(f"particles/all/{name}", data=values, track_times=False)
        file.create_group("parameters/nbody").attrs.update(system.parameters)
    with replacing(path) as unfinished:
        unfinished.write_bytes(image.getbuffer())
        if not overwrite:  # Another import may have come first. Only one can create the file.
            path.touch(exist_ok=False)


def _one_each(placeholder: str, system: System) -> str:
    return ",".join(f"{placeholder}{kind or ''}" for kind in system.kinds[:MOST_LISTED])


def _lennard_jones(system: System) -> str:
    if "interaction" in system.parameters:
        return " --cutoff LENGTH" if {"cutoff", "pair"}.isdisjoint(system.parameters) else ""
    if len(system.kinds) == 1:
        return " --interaction lj --epsilon ENERGY --sigma LENGTH --cutoff LENGTH"
    pairs = list(combinations_with_replacement(system.kinds[:MOST_LISTED], 2))[:MOST_LISTED]
    return " --interaction lj" + "".join(f" --pair {i},{j},EPSILON,SIGMA,CUTOFF" for i, j in pairs)


def _ways_to_run(system: System, command: str) -> list[str]:
    stored = system.parameters
    mass = f" --mass {_one_each('MASS', system)}" if system.mass is None else ""
    if stored.get("interaction") == "gravity":
        constant = "" if "G" in stored else " --G CONSTANT\nCONSTANT is 1 in N-body units"
        return [f"run it: {command}{mass}{constant}"]
    if system.edges is None:
        return ["atoms need a periodic box: import it again with --box LX,LY,LZ or --box periodic"]
    units = "" if "units" in stored else " --units UNITS"
    ways = [f"run it: {command}{_lennard_jones(system)}{mass}{units}"]
    if "interaction" not in stored and stored.get("units") != "reduced" and system.charge is None:
        names = "" if "elements" in stored else f" --elements {_one_each('ELEMENT', system)}"
        ways.append(f"or: {command} --interaction eam --potential FILE{names}")
    if units:
        ways.append("UNITS is reduced or metal; a file in any others needs nbody-import's --units")
    return ways


def describe(system: System, output: Path) -> list[str]:
    box = "an open" if system.edges is None else "a periodic"
    lines = [f"wrote {output}: {len(system.position)} particles in {box} box"]
    if system.waters is not None:
        lines[0] += f", with {len(system.waters)} molecules of water"
    if names := [f"{k} = {n}" for k, n in zip(system.kinds, system.names, strict=True) if n]:
        lines.append("species: " + ", ".join(names[:MOST_LISTED]))
    if stored := [
        f"--{name.replace('_', '-')} {value}" for name, value in system.parameters.items()
    ]:
        lines.append("stored: " + " ".join(stored))
    # nbody would take -x.h5 for an option, and a bare word such as info for a command.
    path = f"./{output}" if re.match(r"-|\w+$", str(output)) else str(output)
    return lines + _ways_to_run(system, f"nbody {shlex.quote(path)} --dt TIME --steps N")
