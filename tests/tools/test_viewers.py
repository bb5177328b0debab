"""What nbody writes, opened by the real libraries: VTK's XDMF reader, as in ParaView, and yt."""

import importlib
import shutil

import numpy as np
import pytest
from foreign import GALACTIC_UNITS, KPC, gadget_tree, write_tree
from harness import need_libraries, read_frame


def library(name):
    need_libraries(name.partition(".")[0])
    return importlib.import_module(name)


def test_vtk_plays_a_resumed_and_moved_trajectory(nbody):
    reader = library("vtkmodules.vtkIOXdmf2").vtkXdmfReader()
    to_numpy = library("vtkmodules.util.numpy_support").vtk_to_numpy
    pipeline = library("vtkmodules.vtkCommonExecutionModel").vtkStreamingDemandDrivenPipeline
    words = [nbody.melt(cells=3), "--snapshot-every", 10, "--resume"]
    nbody.run(*words, "--steps", 20, out="out")
    moved = shutil.move(
        nbody.run(*words, "--steps", 45, out="out", ranks=2).path, nbody.directory / "a & b"
    )
    reader.SetFileName(f"{moved}/snapshots.xdmf")
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(pipeline.TIME_STEPS())
    assert times == pytest.approx([0, 0.05, 0.1, 0.15, 0.2])
    for index, time in enumerate(times):
        reader.UpdateTimeStep(time)
        grid = reader.GetOutputDataObject(0)
        frame = read_frame(f"{moved}/snapshot-{10 * index:010}.h5")
        assert grid.GetNumberOfCells() == 108
        assert to_numpy(grid.GetPoints().GetData()) == pytest.approx(frame["position"], abs=1e-6)
        for name in ("velocity", "force", "id", "mass", "species"):
            assert (to_numpy(grid.GetPointData().GetArray(name)) == frame[name]).all()


def test_yt_opens_a_gravity_run(nbody):
    yt = library("yt")
    results = nbody.run("bench", "plummer", "--particles", 300, "--steps", 5, "--gadget", ranks=2)
    frame = results.frame
    reach = 1.01 * np.abs(frame["position"]).max()
    loaded = yt.load(results.path / "gadget-0000000005.hdf5", bounding_box=[[-reach, reach]] * 3)
    assert not loaded.cosmological_simulation
    assert float(loaded.current_time.to("code_time")) == pytest.approx(results.column("time")[-1])
    found = loaded.all_data()
    order = np.argsort(found["all", "particle_index"].d)
    for name, unit in [("position", "length"), ("velocity", "velocity"), ("mass", "mass")]:
        values = found["all", f"particle_{name}"].to(f"code_{unit}").d
        assert values[order] == pytest.approx(frame[name], rel=1e-12)


def test_yt_finds_the_units_and_time_of_the_input(nbody):
    """In Mpc, since yt takes kpc where it finds no units."""
    yt = library("yt")
    changes = {"Parameters@UnitLength_in_cm": 1000 * KPC, "Header@Time": 0.25}
    path = write_tree(nbody.directory / "in.hdf5", {**gadget_tree(), **GALACTIC_UNITS, **changes})
    results = nbody.run(path, "--softening", 1, "--steps", 0, "--gadget")
    loaded = yt.load(results.path / "gadget-0000000000.hdf5", bounding_box=[[-9, 9]] * 3)
    assert float(loaded.current_time.to("s")) == pytest.approx(0.25 * 1000 * KPC / 1e5)
    found = loaded.all_data()
    for name, unit, size in [("position", "kpc", 1000), ("velocity", "km/s", 1)]:
        largest = found["all", f"particle_{name}"].to(unit).d.max()
        assert largest == pytest.approx(size * results.frame[name].max(), rel=1e-6)
    assert found["PartType1", "particle_mass"].to("g").d == pytest.approx(0.5 * 1.989e43)
