"""H5MD of other writers. The right values are in the README of the reference files."""

import h5py
import numpy as np
import pytest
from foreign import write_tree
from harness import reference
from potentials import debian_potential
from systems import lennard_jones, shaken_lattice

LJ = ["--interaction", "lj", "--cutoff", 2.5, "--steps", 0]
POSITION, EDGES = shaken_lattice(np.random.default_rng(0), [3, 3, 4], 1.8)
VELOCITY = np.random.default_rng(1).normal(size=POSITION.shape)
COUNT = len(POSITION)


def group(name="atoms", rows=slice(None), **changes):
    """Keywords have `__` for a slash and `_at_` for an attribute."""
    tree = {"position": POSITION[rows], "velocity": VELOCITY[rows], "box/edges": EDGES}
    tree["box@boundary"] = ["periodic"] * 3
    tree.update({key.replace("__", "/").replace("_at_", "@"): v for key, v in changes.items()})
    return {f"particles/{name}/{key}": value for key, value in tree.items()}


def series(name, values, step):
    return {name: None, f"{name}__value": values, f"{name}__step": step}


def test_hals_mixture_in_two_groups(nbody):
    pairs = ["1,1,1,1,2.5", "1,2,1.5,0.8,2", "2,2,0.5,0.88,2.2"]
    words = ["--interaction", "lj", "--shift", "--steps", 0, *(f"--pair={p}" for p in pairs)]
    results = nbody.run(reference("h5md/vmd_binary_mixture.h5"), *words, ranks=3)
    assert results.energy["potential"] / 160 == pytest.approx(-1.6599714, abs=2e-6)
    assert "32 rows of /particles/B" in results.stdout


def test_znh5md_momenta_conserve_the_files_energy(nbody):
    path = reference("h5md/mda_cu.h5md")
    nbody.refuses(path, *LJ, saying="--mass")
    copper = debian_potential("Cu_u3.eam")
    results = nbody.run(path, "--interaction=eam", "--steps=0", "--potential", copper)
    with h5py.File(path) as file:
        potential = file["observables/atoms/energy/value"][...]
        first = (file["particles/atoms/momentum/value"][0] ** 2).sum() / (2 * 63.546)
    assert results.energy["kinetic"] == pytest.approx(
        first + potential[0] - potential[-1], abs=0.02
    )
    assert set(results.frame["species"]) == {29}


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("mda_test.h5md", "force"),
        ("gromacs_spc2-traj.h5md", "force"),
        ("espressopp_reference.h5", "ghost"),
    ],
)
def test_last_frames_of_real_files(nbody, name, left):
    path = reference(f"h5md/{name}")
    with h5py.File(path) as file:
        (found,) = file["particles"].values()
        position, velocity = (
            found[f"{key}/value"][-1].astype("f8") for key in ("position", "velocity")
        )
        box = found["box"]
        edges = box["edges/value"][-1].astype("f8") if "edges" in box else box.attrs["edges"]
        order = np.argsort(found["id/value"][-1].ravel()) if "id" in found else slice(None)
    sigma = 3 if name == "mda_test.h5md" else 0.1
    words = ["--sigma", sigma, "--cutoff", 12 * sigma, "--precision", "double"]
    results = nbody.run(path, *LJ, *words)
    _, energy, _ = lennard_jones(position, edges, 12 * sigma, sigma=sigma)
    assert results.energy["potential"] == pytest.approx(energy, rel=1e-6, abs=1e-12)
    assert (results.frame["velocity"] == velocity[order]).all()
    assert left in results.stdout.partition("\nleft ")[2].splitlines()[0]


PADDED = {"data": [[*range(9), -1, *range(9, COUNT)]], "fillvalue": -1}
SAME = {
    "edges as an attribute": (group(box__edges=None, box_at_edges=np.diag(EDGES)), []),
    "no boundary": (group(box_at_boundary=None), ["--boundary", "periodic"]),
    "momentum": (group(velocity=None, momentum=4 * VELOCITY, mass=np.full(COUNT, 4)), []),
    "momentum, no mass": (group(velocity=None, momentum=4 * VELOCITY), ["--mass", 4]),
    "two groups": ({**group("a", slice(7)), **group("b", slice(7, None))}, []),
    "a selection": ({**group("system"), **group("solute", slice(7))}, []),
    "a chosen group": ({**group("a", slice(7)), **group("b")}, ["--group", "b"]),
    "equal ids": (group(id=np.full(COUNT, -1)), ["--renumber"]),
    "empty groups": (group(id_at_empty=1, mass_at_empty=1), ["--mass", 1, "--renumber"]),
    "unusable ids and masses": (
        group(id=np.full(COUNT, b"C"), mass=np.zeros(3)),
        ["--mass", 1, "--renumber"],
    ),
    "rarer velocities": (
        group(
            **series("position", [0 * POSITION, 0 * POSITION, POSITION, 0 * POSITION], 10),
            **series("velocity", [0 * VELOCITY, VELOCITY], [0, 20]),
            **series("box__edges", [EDGES, EDGES / 2, EDGES, 2 * EDGES], [0, 10, 20, 30]),
        ),
        [],
    ),
    "a vacant row": (
        group(
            position=np.insert(POSITION, 9, np.nan, 0),
            velocity=np.insert(VELOCITY, 9, np.nan, 0),
            id__value=PADDED,
        ),
        [],
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_state(nbody, form):
    tree, options = SAME[form]
    path = write_tree(nbody.directory / "named.txt", tree)
    results = nbody.run(path, *LJ, *options, ranks=3 if "group" in form or "row" in form else 1)
    frame = results.frame
    assert frame["position"] + frame["image"] * EDGES == pytest.approx(POSITION, abs=1e-14)
    assert (frame["velocity"] == VELOCITY).all()
    assert list(frame["id"]) == list(range(COUNT))
    assert results.energy["potential"] == pytest.approx(
        lennard_jones(POSITION, EDGES, 2.5)[1], 1e-5
    )


@pytest.mark.parametrize("spelling", ["unit", "units"])
def test_units_become_metal_units(nbody, spelling):
    tree = group(
        position=POSITION / 10, velocity=100 * VELOCITY, mass=np.full(COUNT, 6.6335209e-26)
    )
    units = {"position": "nm", "velocity": "m/s", "mass": "kg", "box/edges": "10-10 m"}
    tree.update({f"particles/atoms/{name}@{spelling}": unit for name, unit in units.items()})
    path = write_tree(nbody.directory / "argon.h5", tree)
    results = nbody.run(path, *LJ)
    assert results.report["parameters"]["units"] == "metal"
    assert results.frame["mass"] == pytest.approx(39.948)
    with h5py.File(results.checkpoint) as file:
        assert list(file["h5md/modules/units"].attrs["version"]) == [1, 0]
    assert results.energy["potential"] == pytest.approx(
        lennard_jones(POSITION, EDGES, 2.5)[1], 1e-5
    )
    joules = 0.5 * 6.6335209e-26 * ((100 * VELOCITY) ** 2).sum()
    assert results.energy["kinetic"] == pytest.approx(joules / 1.602176634e-19, rel=1e-5)
    nbody.refuses(path, *LJ, "--units", "reduced", saying=["mixed", "'nm'", "--units metal"])


@pytest.mark.parametrize(
    ("tree", "saying"),
    [
        (group(position_at_unit="nm"), ["mixed", "velocity", "--units"]),
        (group(position_at_unit="sigma\nx", velocity=None), ["'sigma?x'", "--units reduced"]),
        (group(position_at_unit="nm", velocity_at_unit="nm"), ["velocity is in 'nm'"]),
        (group(box_at_boundary=["periodic", "none", "none"]), ["--boundary"]),
        ({**group("a"), **group("b", box__edges=2 * EDGES)}, ["their box", "--group"]),
        ({**group("a", mass=np.ones(COUNT)), **group("b")}, ["--mass"]),
        (group(id=np.zeros(COUNT)), ["duplicate id 0", "--renumber"]),
        (group(image=np.full((COUNT, 3), -(2**31), "i4")), ["image of -2147483648"]),
        (group(image=np.full((COUNT, 3), 2**31 - 1), position=POSITION + EDGES), ["image of 2"]),
        (group(image=np.full((COUNT, 3), 2**32)), ["image must", "32 bits"]),
        (group(image=np.full((COUNT, 3), 0.5)), ["image must", "whole"]),
        (
            group(**series("position", [POSITION], [5]), **series("velocity", [VELOCITY], [4])),
            ["no step in common"],
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_is_ambiguous_is_refused(nbody, tree, saying):
    nbody.refuses(write_tree(nbody.directory / "in.h5", tree), *LJ, saying=saying)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_every_storage_gives_the_same_numbers(nbody, libver):
    """HDF5 has an index of chunks for each kind of extent. Plain datasets are read without it."""
    frames = np.array([0 * POSITION, 0 * POSITION, POSITION])
    storages = [
        {},
        {"dtype": ">f8"},
        {"chunks": frames.shape},
        {"chunks": (2, 5, 2)},
        {"chunks": (2, 5, 2), "maxshape": (3, None, 3), "compression": "gzip"},
        {"chunks": (1, 5, 3), "maxshape": (None, COUNT, 3)},
        {"chunks": (1, 5, 1), "maxshape": (None, None, 3)},
    ]
    tree = {}
    for k, storage in enumerate(storages):
        stored = {"data": frames.astype(storage.pop("dtype", "f8")), **storage}
        tree[f"particles/{k}/position/value"] = stored
    path = write_tree(nbody.directory / "in.h5", tree, libver=libver, userblock_size=512)
    words = ["--interaction=gravity", "--boundary=none", "--softening=1", "--steps=0"]
    position = nbody.run(path, *words, ranks=2).frame["position"]
    assert (position == np.tile(POSITION, (len(storages), 1))).all()


def test_momenta_need_a_unit_where_the_run_has_units(nbody):
    words = [*LJ, "--mass", 63.55, "--units", "metal"]
    path = write_tree(nbody.directory / "in.h5", group(velocity=None, momentum=VELOCITY))
    nbody.refuses(path, *words, saying=["'unit'", "'ASE'"])
    write_tree(path, group(velocity=None, momentum=VELOCITY, momentum_at_unit="ASE"))
    in_ev = (VELOCITY**2).sum() / (2 * 63.55)
    assert nbody.run(path, *words).energy["kinetic"] == pytest.approx(in_ev, rel=1e-6)


def test_info_takes_the_options_that_it_advises(nbody):
    ids = np.insert(np.full(COUNT, 7), 9, -1)
    padded = {"position": np.insert(POSITION, 9, np.nan, 0), "velocity": None}
    tree = {
        **group("a", box__edges=2 * EDGES),
        **group("b", id={"data": ids, "fillvalue": -1}, **padded),
    }
    path = write_tree(nbody.directory / "in.h5", tree)
    nbody.refuses("info", path, saying="--group")
    nbody.refuses("info", path, "--group", "b", saying="--renumber")
    assert f"particles  {COUNT}\n" in nbody.call("info", path, "--group", "b", "--renumber").stdout


def test_a_checkpoint_takes_no_reading_option(nbody):
    path = write_tree(nbody.directory / "in.h5", group(species=np.arange(COUNT) % 2 * 5.0))
    results = nbody.run(path, *LJ, "--mass", "2,3")
    assert list(results.frame["mass"][:3]) == [2, 3, 2]
    nbody.refuses(results.checkpoint, "--mass", 2, saying=["--mass", "--edited"])
