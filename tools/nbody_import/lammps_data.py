"""LAMMPS data files.

ASE's reader folds the images into the positions and passes the velocities through its own units,
differently in each version. The same file must give the same bits, so the numbers are read here.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
from nbody_common.command import Refusal

from nbody_import import force_fields, lammps_bonds, water
from nbody_import.columns import read_columns, to_system, whole_numbers
from nbody_import.system import IMAGE, POSITION, SKIP, VELOCITY, Array, Columns, Job, Shape, System
from nbody_import.text import Line, is_number, pick_frame, to_whole
from nbody_import.units import EV_PER_KCAL_PER_MOL

STYLES = {
    "atomic": "id species x y z",
    "charge": "id species charge x y z",
    **dict.fromkeys(["molecular", "bond", "angle"], "id molecule species x y z"),
    "full": "id molecule species charge x y z",
    "sphere": "id species diameter density x y z",
    "dipole": "id species charge x y z mux muy muz",
}
# The styles whose particles nbody cannot follow, with columns where they tell one from the others.
OTHER_STYLES = {
    "dpd": "id species temperature x y z",
    "electron": "id species charge spin radius x y z",
    "sph": "id species density energy capacity x y z",
    "template": "id molecule index index species x y z",
    "spin": "id species x y z spx spy spz moment",
    "wavepacket": "id species charge spin radius index real imaginary x y z",
    "mesont": "id molecule species index index density radius length index x y z",
    "smd": "id species molecule volume density radius radius x0 y0 z0 x y z",
    **dict.fromkeys("body dielectric edpd ellipsoid hybrid line mdpd peri tdpd tri".split(), ""),
}
COMMON_STYLES = ("atomic", "charge", "molecular", "full", "sphere", "dpd")
SHAPED = {"ellipsoids": "ellipsoid", "lines": "line", "triangles": "tri", "bodies": "body"}
# LAMMPS takes no decimal point in a whole number, which tells image flags from coordinates.
SPELLINGS = dict.fromkeys([*IMAGE, "index"], r"[-+]?\d+") | {"molecule": r"\d+", "spin": "-?[0-3]"}
SPELLINGS |= dict.fromkeys(["density", "temperature"], r"\+?[0.]*[1-9].*")
TOPOLOGY = ("bonds", "angles", "dihedrals", "impropers")
SAMPLE = 1000
is_plain = re.compile(r"\+?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?", re.IGNORECASE).fullmatch


class DataFile:
    def __init__(self, lines: Iterator[Line]) -> None:
        self.title = ""
        self.header: dict[str, Line] = {}  # by keyword, such as "xlo xhi"
        self.sections: dict[str, list[Line]] = {}
        self.styles: dict[str, str] = {}  # the first word of the comment on a section's name
        section, caption_number = None, 1
        for line in lines:
            self.title = line.text if line.number == 1 else self.title
            content, mark, comment = line.text.lstrip().partition("#")
            # LAMMPS skips the title and the line under a section's name, whatever they say.
            is_caption = line.number == caption_number
            if not content or (is_caption and not any(map(is_number, content.split()[:2]))):
                continue
            if content[0].isalpha() and self.header and not re.search(r"\s[-+.]?\d", content):
                name, caption_number = " ".join(content.lower().split()), line.number + 1
                section = self.sections[name] = []
                self.styles[name] = "".join(re.findall(r"[\w/]+", comment.lower())[:1])
            elif section is not None:
                section.append(Line(line.number, content) if mark else line)
            elif is_number(content.split()[0]):
                keyword = " ".join(word for word in content.lower().split() if word[0].isalpha())
                self.header[keyword] = Line(line.number, content)
        labels = self.sections.get("atom type labels", [])
        self.type_of_label = {row.words[-1]: row.size("a type") for row in labels}
        self.has_bonds = any(self.count(name) or self.sections.get(name) for name in TOPOLOGY)

    def count(self, keyword: str) -> int:
        return self.header[keyword].size(keyword) if keyword in self.header else 0

    def numbers(self, keyword: str, count: int) -> list[float]:
        if keyword not in self.header:
            raise Refusal(f"has no line '{keyword}' for the box; add it")
        return self.header[keyword].reals(keyword, count)

    def rows(self, section: str, keyword: str) -> list[Line]:
        rows = self.sections.get(section, [])
        if len(rows) != self.count(keyword):
            found = f"{len(rows)} lines under {section.title()}"
            raise Refusal(f"declares {self.count(keyword)} {keyword}, but has {found}; correct one")
        return rows

    def type_of(self, word: str) -> int:
        """0 for a word that is no type."""
        number = self.type_of_label.get(word) or to_whole(word) or 0
        return number if 0 < number <= self.count("atom types") else 0


def set_box(system: System, edges: Array, origin: Array, job: Job) -> None:
    """In two dimensions LAMMPS has z = 0 in a thin box, through which nothing interacts."""
    system.edges, (lx, ly, lz) = edges, edges.diagonal()
    is_thin = lz < min(lx, ly, 2 * np.sqrt(abs(lx * ly) / len(system.position)))
    if job.box is None and is_thin and origin[2] < 0 and not system.position[:, 2].any():
        edges[2, 2] = max(lx, ly)
        job.notes.append("made the box of this 2D system high; --box periodic keeps it thin")


def _box(file: DataFile) -> tuple[Array, Array]:
    """The edges and the origin."""
    if "avec" in file.header:
        return np.array([file.numbers(name, 3) for name in ("avec", "bvec", "cvec")]), np.zeros(3)
    file.header.setdefault("zlo zhi", Line(0, "-0.5 0.5"))  # LAMMPS's default, for two dimensions
    low, high = np.transpose([file.numbers(f"{axis}lo {axis}hi", 2) for axis in POSITION])
    if (high <= low).any():
        raise Refusal("a lower bound of the box is not below the upper one; correct it")
    edges = np.diag(high - low)
    if "xy xz yz" in file.header:
        edges[1, 0], edges[2, 0], edges[2, 1] = file.numbers("xy xz yz", 3)
    return edges, low


def _names(style: str, row: Line) -> list[str]:
    names = (STYLES | OTHER_STYLES)[style].split()
    return [*names, *IMAGE] if len(row.words) > len(names) else names


def _fits(style: str, file: DataFile, rows: list[Line]) -> bool:
    names = _names(style, rows[0])
    if len(names) != len(rows[0].words) or (file.has_bonds and "molecule" not in names):
        return False
    if "x" not in names or (style == "sphere" and "masses" in file.sections):
        return False
    return all(
        file.type_of(word) if name == "species" else re.fullmatch(SPELLINGS.get(name, ".*"), word)
        for row in rows[:: len(rows) // SAMPLE + 1]
        for name, word in zip(names, row.words, strict=False)
    )


def _style(file: DataFile, rows: list[Line], job: Job) -> str:
    named: str = job.atom_style or file.styles["atoms"].partition("/")[0]
    if named in STYLES:
        return named
    styles = [named] if named in OTHER_STYLES else [s for k, s in SHAPED.items() if file.count(k)]
    # Image flags would pass for the last columns of a rare style, so those come second.
    for group in (COMMON_STYLES, ("dipole", *OTHER_STYLES)):
        styles = styles or [style for style in group if _fits(style, file, rows)]
    if not (usable := "|".join(style for style in styles if style in STYLES)):
        unknown = f"hybrid or an unknown one, or types outside 1 to {file.count('atom types')}"
        raise Refusal(
            f"has atom style {' or '.join(map(repr, styles)) or unknown}; nbody takes only "
            f"{', '.join(STYLES)}, so write it in one of those, or give the right --atom-style"
        )
    if len(styles) > 1:
        raise Refusal(f"its columns fit {', '.join(styles)}; if it is {usable}, give --atom-style")
    job.notes.append(f"took the atom style as {usable}; --atom-style gives another")
    return usable


def _velocities(file: DataFile, style: str, id_labels: Array) -> Columns:
    """In the order of Atoms, which Velocities need not share."""
    spin = [SKIP] * 3 if style == "sphere" else []
    columns = read_columns(file.rows("velocities", "atoms"), ["id", *VELOCITY, *spin])
    ids, their_ids = whole_numbers(id_labels), whole_numbers(columns["id"])
    if ids is None or their_ids is None or not np.array_equal(np.unique(ids), np.sort(their_ids)):
        raise Refusal("Atoms and Velocities must each list the same ids once; correct them")
    order = np.argsort(their_ids)[np.argsort(np.argsort(ids))]
    return {name: columns[name][order] for name in VELOCITY}


def _read_atoms(file: DataFile, job: Job) -> Columns:
    if not (rows := file.sections.get("atoms")):
        raise Refusal("has no section Atoms; use a complete copy")
    style = _style(file, rows, job)
    columns = read_columns(file.rows("atoms", "atoms"), _names(style, rows[0]))
    words, index = np.unique(columns["species"], return_inverse=True)
    columns["species"] = np.array([file.type_of(word) for word in words.tolist()])[index]
    if not columns["species"].all():
        problem = f"has types outside 1 to {file.count('atom types')} as atom style {style}"
        raise Refusal(f"{problem}; correct them, or give the right --atom-style")
    if "velocities" in file.sections:
        columns |= _velocities(file, style, columns["id"])
    if style == "sphere":
        # LAMMPS takes the density of a point for its mass.
        volume = np.pi / 6 * columns["diameter"] ** 3
        columns["mass"] = columns["density"] * np.where(volume > 0, volume, 1)
    elif "masses" in file.sections:
        rows = file.rows("masses", "atom types")
        masses = {file.type_of(row.words[0]): row.reals("the mass", 1, 1)[0] for row in rows}
        columns["mass"] = np.array([masses.get(file.type_of(word), 0) for word in words])[index]
        if not columns["mass"].all():
            raise Refusal(f"type {words[index[columns['mass'].argmin()]]} has no mass; add it")
    return columns


def _stated_shapes(file: DataFile) -> list[Shape]:
    """In the usual styles, a line of coefficients ends with the length or the angle at rest."""
    lengths, angles = (
        [float(row.words[-1]) for row in file.sections.get(name, []) if is_plain(row.words[-1])]
        for name in ("bond coeffs", "angle coeffs")
    )
    return [Shape(length, angle) for length in lengths for angle in angles if length * angle > 0]


def _find_triples(file: DataFile, system: System, molecule: Array | None) -> Array | None:
    if file.count("dihedrals") or file.count("impropers") or system.ids is None:
        return None
    if file.count("bonds"):
        bonds = lammps_bonds.bonded_rows(file.rows("bonds", "bonds"), system.ids)
        return lammps_bonds.triples_by_bonds(bonds, len(system.ids))
    if molecule is None or system.charge is None:
        return None
    return lammps_bonds.triples_by_molecule(molecule)


def _take_water(file: DataFile, system: System, molecule: Array | None) -> str:
    """Returns why the molecules are no water that nbody has."""
    if (triples := _find_triples(file, system, molecule)) is None:
        found = (f"{file.count(name)} {name}" for name in TOPOLOGY if file.count(name))
        return f"its {', '.join(found)} are not all those of molecules of three atoms"
    if (waters := lammps_bonds.oxygen_first(system, triples)) is None:
        return "its molecules of three atoms are not all alike, with two like atoms in each"
    if not (shape := water.find_shape(system, waters, _stated_shapes(file))):
        return "its molecules of three atoms do not have the shape of water, in angstrom"
    # LAMMPS stores TIP4P with the charge of its fourth site on the oxygen.
    has_fourth_site = system.charge is not None and system.charge[waters[0, 0]] < -1
    if has_fourth_site or any("tip4p" in style for style in file.styles.values()):
        raise Refusal(f"its water is TIP4P, but {water.ONLY_WATER}; or give --drop bonds,charges")
    system.waters, system.shape = waters, shape
    return ""


def _settle_units_of_water(file: DataFile, system: System, job: Job) -> None:
    """Both systems are in angstrom. The oxygen's epsilon is near 0.15 kcal/mol, or 0.007 eV."""
    if system.waters is None or system.species is None:
        return
    oxygen = str(system.species[system.waters[0, 0]])
    rows = [row.words[1:] for row in file.sections.get("pair coeffs", []) if row.words[0] == oxygen]
    pairs = file.sections.get("pairij coeffs", [])
    rows += [row.words[2:] for row in pairs if row.words[:2] == [oxygen] * 2]
    epsilon = float(rows[0][0]) if rows and rows[0] and is_plain(rows[0][0]) else 0
    guess = "real" if 0.1 < epsilon < 0.25 else "metal" if 0.004 < epsilon < 0.011 else None
    if not system.units and not job.units and guess:
        system.units = guess
        job.notes.append(f"took the units as {guess}, by the oxygen's epsilon")
    elif not system.units and not job.units and not rows and system.velocity is None:
        system.units = "metal"  # The two differ only in energies and times.
    if (system.units or job.units) not in ("real", "metal"):
        raise Refusal("has water, whose units must be real or metal; say which with --units")


def _take_charges_and_water(file: DataFile, system: System, columns: Columns, job: Job) -> None:
    if "charges" in system.unsupported:
        system.unsupported.remove("charges")
        system.charge = columns["charge"]
    reason = "" if "bonds" in job.drop else _take_water(file, system, columns.get("molecule"))
    if file.has_bonds and system.waters is None:
        system.unsupported.add("bonds")
        system.reason = reason and f"{reason}, and {water.ONLY_WATER}"
    _settle_units_of_water(file, system, job)


def _take_pairs_of_charges(rows: list[list[float]], types: int, system: System, job: Job) -> None:
    if types == 1:
        kinds = {int(row[0]): force_fields.LennardJones(*row[1:3]) for row in rows}
        kinds = {kind: pair for kind, pair in kinds.items() if kind in system.kinds}
        if not job.mix and len({pair.sigma for pair in kinds.values() if pair.epsilon}) > 1:
            raise Refusal(
                "has coefficients for like atoms only; give the run's rule with --mix arithmetic "
                "or --mix geometric, which is LAMMPS's default, or use write_data FILE pair ij"
            )
        cutoffs = max(row[3:4] for row in rows)
        rows = [row + cutoffs for row in force_fields.mixed_rows(kinds, job.mix or "geometric")]
    force_fields.store_pairs(system, rows, job)


def _take_pair_coefficients(file: DataFile, section: str, system: System, job: Job) -> None:
    """Pair Coeffs of several kinds lack the unlike pairs, so only PairIJ Coeffs give a mixture."""
    style = re.sub(r"/(gpu|intel|kk|omp|opt)$", "", file.styles[section])
    has_charges = style in ("lj/cut/coul/long", "lj/cut/coul/msm")
    has_charges &= "coefficients" not in job.drop and "bonds" not in system.unsupported
    types = 2 if section == "pairij coeffs" else 1
    lines = file.sections[section] if style == "lj/cut" or has_charges else []
    rows = [line.reals(style, max(types + 2, len(line.words))) for line in lines]
    for row in rows:
        row[types] *= EV_PER_KCAL_PER_MOL if (system.units or job.units) == "real" else 1
    if has_charges and min(map(min, rows)) >= 0:
        _take_pairs_of_charges(rows, types, system, job)
    elif len({tuple(row[types:]) for row in rows}) == 1:
        taken = zip(("epsilon", "sigma", "cutoff"), rows[0][types:], strict=False)
        system.parameters.update(taken, interaction="lj")
    elif types == 2 and {len(row) for row in rows} == {5}:
        system.parameters.update(interaction="lj", pair=",".join(map(str, chain(*rows))))
    else:
        system.unsupported.add("coefficients")


def read(lines: Iterator[Line], job: Job) -> System:
    file = pick_frame([DataFile(lines)], job, lambda _: 1)
    columns = _read_atoms(file, job)
    system = to_system(columns, job)
    set_box(system, *_box(file), job)
    system.species_names = {number: label for label, number in file.type_of_label.items()}
    if stated := re.search(r"\bunits\s*=\s*(\w+)", file.title):
        system.units = stated[1].lower()
    _take_charges_and_water(file, system, columns, job)
    for name in filter(file.sections.get, file.sections):
        if name in ("pair coeffs", "pairij coeffs"):
            _take_pair_coefficients(file, name, system, job)
        elif name == "charges":  # of fix property/atom
            system.unsupported.add(name)
        elif not name.endswith(("atoms", "velocities", "masses", "coeffs", "labels", *TOPOLOGY)):
            job.notes.append(f"left out the section {name.title()!r}")
    return system
