"""Chooses the reader for a file: by its content, and by ASE's rules for the rest."""

import re
from itertools import islice

from nbody_common.command import Refusal

from nbody_import import ase_formats, gro_pdb, lammps_data, lammps_dump, table, xyz
from nbody_import.system import Job, System
from nbody_import.text import NUMBER, read_lines

READERS = {
    "lammps-dump": lammps_dump.read,
    "lammps-data": lammps_data.read,
    "xyz": xyz.read,
    "table": table.read,
    "gromacs": gro_pdb.read_gro,
    "gromos": gro_pdb.read_g96,
    "proteindatabank": gro_pdb.read_pdb,
    "vasp": ase_formats.read_poscar,
    "cif": ase_formats.read_cif,
}
SYNONYMS = {"extxyz": "xyz", "lammps-dump-text": "lammps-dump"}

# How the text of each format begins, with single spaces between its words, in the order of trial.
COUNT, XYZ = r"\A(#.*\n|\n)*\d+\n", f"{NUMBER} {NUMBER} {NUMBER}"
SIGNATURES = {
    r"^ITEM: TIMESTEP": "lammps-dump",
    r"(?is)\A(?=.*^\d+ atoms ?(#|$))(?=.*\b(xlo xhi|avec|atom types)\b)": "lammps-data",
    rf"{COUNT}.*\b(?i:lattice|properties|pbc) ?=": "xyz",
    rf"{COUNT}.*\n+((?!{NUMBER} )\S+ {XYZ}( |$)|\d+ {XYZ}$)": "xyz",
    r"\A.*\n\d+\n+\d+[A-Za-z]\S* .*\.\d+$": "gromacs",
    r"^END\n(#.*\n|\n)*POSITION$": "gromos",
    r"^(ATOM |HETATM ?)\d+ .*\.\d{3}": "proteindatabank",
    r"\A.*\nOUTER LOOP: X": "cube",
    r"^Direct configuration=": "vasp-xdatcar",
    rf"\A.*\n{NUMBER}( .*)?\n+({XYZ}( .*)?\n+){{3}}(\D.*\n+)?\d+( .*)?\n+(?i:sel|dir|car)": "vasp",
}
# Files that are no input, and that ASE or the table reader would take for something else.
WRITE_DATA = "have LAMMPS write the atoms with write_data, and import that"
AS_TABLE = "save its particles as a table, or as GADGET HDF5, which nbody reads itself"
OTHERS = {
    r"\A.HDF": "an HDF5 file, which nbody reads itself; give it to nbody",
    r"\A(\x00\x01\0\0|\0\0\x01\0|.{4}HEAD.?\0)": f"in GADGET's binary format; {AS_TABLE}",
    r"\ALammpS Restart": f"a LAMMPS restart file; {WRITE_DATA}",
    r"\A(PK\x03\x04|..?\x11.{1,3}\x1a)": "a workbook or an archive; save the table as CSV",
    r"(?s)\A.{6,12}(\x03\0\0\0|\0\0\0\x03)": f"a Tipsy file; {AS_TABLE}",
    r"\A\d+ \d+ \d+\n3\n(\S+\n){4}": f"a Tipsy file as text; {AS_TABLE}",
    r"\ALAMMPS \(\d": f"a LAMMPS log; {WRITE_DATA}",
    r"^((atom|pair)_style|read_(data|restart)|create_box) ": f"a LAMMPS input script; {WRITE_DATA}",
    r"(?s)^\d+ atoms\b.*^(Coords|Types)\b": f"a LAMMPS molecule template; {WRITE_DATA}",
}
HEAD_LINES, LONGEST_LINE = 200, 100_000


def _match(table: dict[str, str], text: str) -> str | None:
    return next((what for start, what in table.items() if re.search(start, text, re.M)), None)


def _detect(job: Job) -> str:
    head = list(islice(read_lines(job.file), HEAD_LINES))
    text = "".join(" ".join(line.text[:1000].split()) + "\n" for line in head)
    is_text = not any("\0" in line.text or len(line.text) > LONGEST_LINE for line in head)
    if not text.strip():
        raise Refusal("is empty; check that it is the right file")
    if is_text and (name := _match(SIGNATURES, text)):
        return name
    if other := _match(OTHERS, text):
        raise Refusal(f"is {other}")
    if is_text and (job.columns or table.recognises(head)):
        return "table"
    name = ase_formats.format_of(job.file) or "table"
    # ASE would take the types of a binary dump for atomic numbers.
    if not is_text and name in (*READERS, *SYNONYMS, "lammps-dump-binary"):
        raise Refusal("is not UTF-8 text, nor a binary format that can be read; save it as text")
    return "table" if name in ("xyz", "extxyz") else name


def read(job: Job) -> System:
    if not job.file.is_file():
        raise Refusal("is not a file; check the path")
    name = job.format or _detect(job)
    name = SYNONYMS.get(name, name)
    if job.columns and name not in ("table", "xyz", "lammps-dump"):
        raise Refusal(f"is {name}, whose columns are fixed; leave out --columns")
    if job.velocity_unit and (name != "xyz" or job.units not in (None, "metal")):
        raise Refusal("--velocity-unit is for XYZ files in angstrom; leave it out")
    if name in READERS:
        return READERS[name](read_lines(job.file), job)
    return ase_formats.read(str(job.file.absolute()), name, job)
