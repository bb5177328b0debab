"""GADGET and SWIFT files, in and out. Real files' values are in the reference files' README."""

import h5py
import numpy as np
import pytest
from foreign import GALACTIC_UNITS, KPC, gadget_tree, write_tree
from harness import long_run, reference
from systems import write_input

GIVEN = ["--G", 1, "--softening", 0.1, "--steps", 0]


@pytest.mark.parametrize(
    ("options", "potential"), [([], -0.66045079), (["--softening-kernel=plummer"], -0.65731641)]
)
def test_the_gas_sphere(nbody, options, potential):
    results = nbody.run(reference("gadget/g4_gassphere_000.hdf5"), "--steps", 0, *options)
    assert results.energy["potential"] == pytest.approx(potential, rel=1e-6)
    assert "gas physics" in results.stdout


@long_run
def test_the_galaxies(nbody):
    results = nbody.run(reference("gadget/g4_galaxy_000.hdf5"), "--steps=0", "--theta=1", ranks=2)
    frame, parameters = results.frame, results.report["parameters"]
    for kind, count, mass in [(1, 40000, 41.853548), (2, 20000, 4.65039426)]:
        masses = frame["mass"][frame["species"] == kind]
        assert (len(masses), masses.sum()) == (count, pytest.approx(mass, rel=1e-7))
    assert results.energy["kinetic"] == pytest.approx(373911.041 + 46905.9919, rel=1e-7)
    # 4.301e-3 pc (km/s)^2 per solar mass.
    assert (parameters["G"], parameters["softening"]) == (pytest.approx(43010, 5e-4), "1,0.4")


@pytest.mark.parametrize(
    ("name", "saying", "options"),
    [
        ("g4_sedov_000", ["is periodic"], []),
        ("swift_glassCube_8", ["is periodic", "--softening"], ["--softening=0.1"]),
        ("ic_gassphere_n1000", ["whether", "--G", "--softening"], GIVEN),
    ],
)
@long_run
def test_one_message_lists_what_settles_a_file(nbody, name, saying, options):
    path = reference(f"gadget/{name}.hdf5")
    nbody.refuses(path, saying=["--dt", "--steps", "--boundary none", *saying])
    results = nbody.run(path, "--boundary", "none", "--steps", 0, *options)
    assert results.frame["mass"].sum() == pytest.approx(1, rel=1e-6)
    assert "\nneeds " in nbody.call("info", path).stdout


def test_a_snapshot_in_several_files(nbody):
    counts = [(0, 20, 0, 0, 10, 0), (0,) * 6, (3, 0, 0, 0, 4, 0)]
    trees = [gadget_tree(k, counts[k], first_id=100 * k) for k in range(3)]
    for k, tree in enumerate(trees):
        tree.update({"Header@NumPart_Total": np.sum(counts, 0), "Header@NumFilesPerSnapshot": 3})
        write_tree(nbody.directory / f"snap_007.{k}.hdf5", tree)
    frame = nbody.run("snap_007.1.hdf5", *GIVEN, ranks=4).frame
    positions = [value for tree in trees for key, value in tree.items() if "Coordinates" in key]
    assert (frame["position"] == np.concatenate(positions)).all()
    assert list(frame["species"]) == [1] * 20 + [4] * 10 + [0] * 3 + [4] * 4
    assert list(frame["mass"][:30]) == [0.5] * 20 + list(trees[0]["PartType4/Masses"])
    (nbody.directory / "snap_007.2.hdf5").unlink()
    nbody.refuses("snap_007.0.hdf5", *GIVEN, saying=["snap_007.2.hdf5", "No such file"])


def swift_units(group, length, mass, time):
    sizes = {"length in cgs (U_L)": length, "mass in cgs (U_M)": mass, "time in cgs (U_t)": time}
    return {f"{group}@Unit {name}": [size] for name, size in sizes.items()}


SETTINGS = {
    "GADGET-3": {
        "Parameters@GravityConstantInternal": 2.0,
        "Parameters@SofteningHalo": 0.25,
        "Parameters@SofteningStars": 0.5,
    },
    "AREPO": {
        "Header@BoxSize": 10.0,
        "Config@GRAVITY_NOT_PERIODIC": "",
        "Header@UnitLength_in_cm": 6.6738e-8,
        "Header@UnitMass_in_g": 18.0,
        "Header@UnitVelocity_in_cm_per_s": 3.0,
        "Parameters@SofteningTypeOfPartType1": 0,
        "Parameters@SofteningTypeOfPartType4": 1,
        "Parameters@SofteningComovingType0": 0.25,
        "Parameters@SofteningComovingType1": 0.5,
    },
    "SWIFT, written in other units than its own": {
        "Header@BoxSize": [9.0] * 3,
        "Cosmology@Cosmological run": [0],
        "Parameters@InitialConditions:periodic": "0",
        "Parameters@Gravity:max_physical_DM_softening": "0.5",
        "Parameters@Gravity:max_physical_baryon_softening": "1.",
        "PhysicalConstants/InternalUnits@newton_G": [16.0],
        **swift_units("InternalCodeUnits", 1, 1, 1),
        **swift_units("Units", 2, 1, 1),
    },
}


@pytest.mark.parametrize("code", SETTINGS)
def test_each_codes_settings(nbody, code):
    path = write_tree(nbody.directory / "in.hdf5", {**gadget_tree(), **SETTINGS[code]})
    parameters = nbody.run(path, "--steps", 0).report["parameters"]
    assert (parameters["G"], parameters["softening"]) == (pytest.approx(2), "0.25,0.5")


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"Parameters@ComovingIntegrationOn": 1}, "cosmological"),
        ({"Cosmology@Cosmological run": [1]}, "cosmological"),
        ({"Header@Time": 0.02, "Header@Redshift": 49}, "cosmological"),
        ({"PartType1/Coordinates@to_cgs": 1, "PartType4/Coordinates@to_cgs": 1e3}, "mixed"),
        ({"PartType4/Masses": None}, "--mass"),
        ({"PartType4/Coordinates": None}, "PartType4/Coordinates"),
        ({"PartType4/ParticleIDs": np.arange(10)}, "--renumber"),
        ({"PartType4/ParticleIDs": np.arange(10, dtype="u8") + np.uint64(2**63)}, "--renumber"),
        ({"Header@NumPart_Total_HighWord": [0, 1]}, "4294967316"),
        ({"Header@NumFilesPerSnapshot": 2}, "NAME.0.hdf5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured(nbody, changes, saying):
    path = write_tree(nbody.directory / "in.hdf5", {**gadget_tree(), **changes})
    nbody.refuses(path, *GIVEN, saying=saying)


def test_a_virtual_snapshot_needs_its_sources(nbody):
    tree = gadget_tree()
    (nbody.directory / "a").mkdir()
    source = write_tree(nbody.directory / "a/source.hdf5", tree)
    name = "PartType1/Velocities"
    with h5py.File(write_tree(nbody.directory / "a/in.hdf5", {**tree, name: None}), "r+") as file:
        layout = h5py.VirtualLayout((20, 3), "f4")
        layout[:] = h5py.VirtualSource(source.name, name, (20, 3))
        file.create_virtual_dataset(name, layout)
    assert "identical" in nbody.call("compare", "a/in.hdf5", source).stdout
    source.unlink()
    nbody.refuses("a/in.hdf5", *GIVEN, saying=["source.hdf5", "missing"])


def test_a_run_goes_on_from_its_gadget_output(nbody):
    rng = np.random.default_rng(3)
    parameters = {"interaction": "gravity", "dt": 1e-3, "G": 0.01, "softening": [0.1, 0.2, 0.3]}
    columns = {"species": rng.choice([0, 1, 9], 50), "mass": rng.uniform(size=50)}
    path = write_input(
        nbody.directory / "in.h5", rng.normal(size=(50, 3)), None, parameters, **columns
    )
    first = nbody.run(path, "--steps", 10, "--snapshot-every", 4, "--gadget", ranks=3)
    written = sorted(first.path.glob("gadget-*"))
    assert [path.name for path in written] == [f"gadget-{k:010}.hdf5" for k in (0, 4, 8, 10)]
    assert "identical" in nbody.call("compare", written[-1], first.checkpoint, ranks=2).stdout
    again = nbody.run(written[1], "--steps", 6).frame
    assert again["position"] == pytest.approx(first.frame["position"], rel=1e-9)


IN_KPC = {
    "GADGET-4": {**gadget_tree(), **GALACTIC_UNITS, "Header@Time": 2.0},
    "SWIFT": {
        **gadget_tree(),
        **swift_units("Units", KPC, 1.989e43, KPC / 1e5),
        "Header@Time": [2.0],
    },
    "H5MD": {
        "particles/stars/position/value": np.eye(3)[None],
        "particles/stars/position/step": [7],
        "particles/stars/position/time": [1955.584],
        "particles/stars/position/time@unit": "Myr",
        "particles/stars/position/value@unit": "kpc",
        "particles/stars/velocity": np.eye(3),
        "particles/stars/velocity@unit": "km/s",
        "particles/stars/mass": np.ones(3),
        "particles/stars/mass@unit": "10+10 Msun",
        "particles/stars/box@boundary": "none",
    },
}


@pytest.mark.parametrize("code", IN_KPC)
def test_units_and_time_last_through_restarts(nbody, code):
    """A kpc over a km/s is 977.792 Myr."""
    path = write_tree(nbody.directory / "in.h5", IN_KPC[code])
    first = nbody.run(path, *GIVEN, "--interaction=gravity", "--dt", 1e-4, "--steps", 2)
    second = nbody.run(first.checkpoint, "--steps", 4, "--gadget", ranks=2)
    assert second.column("time")[-1] == pytest.approx(2.0004, abs=1e-6)
    edited = nbody.run(second.checkpoint, "--edited", "--steps", 0, "--gadget")
    for results in (second, edited):
        with h5py.File(next(results.path.glob("gadget-*"))) as file:
            header = dict(file["Header"].attrs)
        for name, size in GALACTIC_UNITS.items():
            assert header[name.partition("@")[2]] == pytest.approx(size, rel=3e-4)
        assert header["Time"] == pytest.approx(2.0004, abs=1e-6)
        assert header["Time_GYR"] == pytest.approx(2.0004 * 0.977792)
    with h5py.File(second.checkpoint, "r+") as file:
        file["parameters/nbody/checkpoint"].attrs["length_unit"] = "Mpc"
    nbody.refuses("info", second.checkpoint, saying="not whole")


@pytest.mark.parametrize("absent", ["velocity", "mass"])
def test_g_gives_the_unit_of_what_the_input_lacks(nbody, absent):
    tree = {key: value for key, value in IN_KPC["H5MD"].items() if absent not in key}
    path = write_tree(nbody.directory / "in.h5", tree)
    results = nbody.run(path, "--interaction=gravity", "--G", 43010, "--steps", 0, "--gadget")
    with h5py.File(results.path / "gadget-0000000000.hdf5") as file:
        for name, size in GALACTIC_UNITS.items():
            assert file["Header"].attrs[name.partition("@")[2]] == pytest.approx(size, rel=5e-4)
