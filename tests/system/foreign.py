"""Files as other programs write them, made with h5py."""

import h5py
import numpy as np

KPC = 3.085678e21
GALACTIC_UNITS = {
    "Parameters@UnitLength_in_cm": KPC,
    "Parameters@UnitVelocity_in_cm_per_s": 1e5,
    "Parameters@UnitMass_in_g": 1.989e43,
}


def create_dataset(file, name, data=None, **how):
    """Writes in slices, since HDF5 needs kilobytes for each chunk of one call."""
    if data is None:
        file.create_dataset(name, **how)
        return
    data = np.asarray(data)
    dataset = file.create_dataset(name, data.shape, data.dtype, **how)
    rows = 1000 * (dataset.chunks or data.shape)[0]
    for first in range(0, len(data), rows):
        dataset[first : first + rows] = data[first : first + rows]


def write_tree(path, tree, **how):
    """Keys are paths of datasets, or `path@attribute`. A value of None leaves the key out."""
    with h5py.File(path, "w", **how) as file:
        for key, value in sorted(tree.items(), key=lambda item: "@" in item[0]):
            name, _, attribute = key.partition("@")
            if value is None:
                continue
            if attribute:
                (file[name] if name in file else file.create_group(name)).attrs[attribute] = value
            elif isinstance(value, dict):
                create_dataset(file, name, **value)
            else:
                file[name] = value
    return path


def gadget_tree(seed=0, counts=(0, 20, 0, 0, 10, 0), first_id=1):
    """A GADGET-2 snapshot. Type 1 has its mass in the table, and the others in datasets."""
    rng = np.random.default_rng(seed)
    tree = {
        "Header@NumPart_ThisFile": counts,
        "Header@NumPart_Total": counts,
        "Header@MassTable": [0, 0.5, 0, 0, 0, 0],
        "Header@BoxSize": 0.0,
        "Header@Time": 0.0,
    }
    for kind in np.flatnonzero(counts):
        count = counts[kind]
        tree[f"PartType{kind}/Coordinates"] = rng.normal(size=(count, 3)).astype("f4")
        tree[f"PartType{kind}/Velocities"] = rng.normal(size=(count, 3)).astype("f4")
        tree[f"PartType{kind}/ParticleIDs"] = first_id + np.arange(count, dtype="u4")
        if kind != 1:
            tree[f"PartType{kind}/Masses"] = rng.uniform(1, 2, count)
        first_id += count
    return tree
