"""Chemical elements, by their symbols and by the names that atoms are given."""

import re
from collections.abc import Iterable
from functools import cache

HYDROGEN_ISOTOPES = {"D": 2.014101778, "T": 3.016049281}
AMINO_ACID = re.compile(
    "[NC]?(ALA|ARG|AS[HNP]|CY[MSX]|GL[HNUY]|HI[DEPS]|HS[DEP]|ILE|LEU|LY[NS]|MET|PHE|PRO|SER|THR"
    "|TRP|TYR|VAL).?"
)
# An element and its place along the chain. So NI is nickel, even in a metal that is named MET.
IN_AMINO_ACID = re.compile("[HCNOS]([ABGDEHZ].*)?|HO")
# Force fields give these names to carbon, hydrogen and the like, and they are symbols too.
TWO_READINGS = re.compile("C[ADEFMNOS]|H[EFGOS]|N[ABDEHOP]|O[GS]|P[ABDO]|S[BCEGMN]")


@cache
def weights() -> dict[str, float]:
    """In order of atomic number. ASE is imported late, since most tables do not need it."""
    from ase.data import atomic_masses, chemical_symbols

    standard = zip(chemical_symbols[1:], atomic_masses[1:].tolist(), strict=True)
    return dict(standard) | HYDROGEN_ISOTOPES


def are_symbols(names: Iterable[str]) -> bool:
    return all(name.isalpha() and name.capitalize() in weights() for name in names)


@cache
def element_of(name: str, residue: str, is_alone: bool) -> str | None:
    """CA is carbon in ALA, calcium in a residue of its own, and unknown elsewhere."""
    letters, residue_letters = (re.sub(r"^\d+|[\W\d_].*", "", word) for word in (name, residue))
    is_organic = letters == "CA" if is_alone else IN_AMINO_ACID.fullmatch(letters)
    if is_organic and AMINO_ACID.fullmatch(residue):
        return letters[0]
    if is_alone or letters == residue_letters:
        return letters.capitalize() if are_symbols([letters]) else None
    if TWO_READINGS.fullmatch(letters):
        return None
    if are_symbols([letters]):
        return letters.capitalize()
    return letters[0] if re.match("(?!CL|SI)[HCNOSP]", letters, re.IGNORECASE) else None
