"""init cosmology: its waves, their second order, and the tables that it reads."""

import numpy as np
import pytest
from harness import read_frame, reference
from universes import CRITICAL_DENSITY, at_rest, expansion_rate, growth, lattice

PLANCK = at_rest(lattice([1, 1, 1]))
K = np.geomspace(1e-3, 30, 200)


def power_law(k):
    return 50 / k


def rows(k=K, separator=" ", scale=1):
    return "".join(f"{each:.9e}{separator}{scale * power_law(each):.9e}\n" for each in k)


def make(nbody, side, *options, **how):
    words = ["init", "cosmology", "--particles", side**3, *options, "--overwrite", "-o", "in.h5"]
    nbody.call(*words, **how)
    return read_frame(nbody.directory / "in.h5")


def with_table(nbody, text):
    (nbody.directory / "table").write_bytes(text.encode())
    return "--spectrum", "table"


def wave_vectors(side, box):
    frequencies = np.fft.fftfreq(side, 1 / side)
    z, y, x = np.meshgrid(frequencies, frequencies, frequencies, indexing="ij")
    return 2 * np.pi / box * np.stack([x, y, z], axis=-1)


def displacements(frame, box):
    side = round(len(frame["id"]) ** (1 / 3))
    moved = frame["position"] - lattice([side] * 3, box)
    return ((moved + box / 2) % box - box / 2).reshape(side, side, side, 3)


def linear_density(frame, box, a):
    """Today's modes, from a start so early that the second order is nothing."""
    moved = displacements(frame, box)
    modes = np.fft.fftn(moved, axes=(0, 1, 2)) / len(frame["id"])
    divergence = (1j * wave_vectors(len(moved), box) * modes).sum(axis=-1)
    return -divergence * growth(PLANCK, 1) / growth(PLANCK, a)


def measured_power(frame, box):
    """Each mode's k and power, without those at the highest frequency, which are empty."""
    k = wave_vectors(round(len(frame["id"]) ** (1 / 3)), box)
    kept = (k.min(axis=-1) > k.min()) & k.any(axis=-1)
    power = box**3 * np.abs(linear_density(frame, box, 1e-5)[kept]) ** 2
    return np.linalg.norm(k[kept], axis=-1), power


EARLY = ("--scale-factor", 1e-5)


def test_waves_are_gaussian_with_the_tables_power(nbody):
    frame = make(nbody, 32, *EARLY, *with_table(nbody, rows()))
    k, power = measured_power(frame, 128)
    shares = power / power_law(k)
    for part in np.array_split(shares[np.argsort(k)], 3):
        assert part.mean() == pytest.approx(1, abs=0.05)
    assert shares.var() == pytest.approx(1, abs=0.08)
    assert frame["mass"].sum() == pytest.approx(0.308 * CRITICAL_DENSITY * 128**3)


@pytest.mark.parametrize("box", [30, 1000])
def test_the_built_in_spectrum_is_near_cambs(nbody, box):
    """One seed gives both the same waves, so nothing scatters."""
    table = reference("cosmology/linear_pk_z0.txt")
    _, fitted = measured_power(make(nbody, 24, "--box", box, *EARLY), box)
    words = ["--box", box, *EARLY, "--spectrum", table]
    _, exact = measured_power(make(nbody, 24, *words), box)
    _, scaled = measured_power(make(nbody, 24, *words, "--sigma8", 0.81), box)
    assert fitted == pytest.approx(exact, rel=0.06)
    assert scaled == pytest.approx(exact, rel=1e-3)


def test_the_second_order_and_the_velocities(nbody):
    """Scoccimarro (1998), appendix D, with the fits of Bouchet et al. (1995) for its growth."""
    side, box, a = 12, 40, 0.1
    density = linear_density(make(nbody, side, "--box", box, "--scale-factor", 1e-6), box, 1e-6)
    density *= side**3 * growth(PLANCK, a) / growth(PLANCK, 1)
    k = wave_vectors(side, box)
    per_k2 = np.where(k.min(axis=-1) > k.min(), 1, 0) / np.maximum((k * k).sum(axis=-1), 1e-30)

    def field(modes):
        return np.fft.ifftn(modes, axes=(0, 1, 2)).real

    tides = field(k[..., None] * k[..., None, :] * (density * per_k2)[..., None, None])
    source = (np.trace(tides, axis1=3, axis2=4) ** 2 - (tides**2).sum(axis=(3, 4))) / 2
    first = field(1j * k * (density * per_k2)[..., None])
    omega = 0.308 / a**3 * (100 / expansion_rate(PLANCK, a)) ** 2
    second = field(1j * k * (np.fft.fftn(source) * per_k2)[..., None]) * 3 / 7 / omega ** (1 / 143)
    velocity = omega ** (5 / 9) * first + 2 * omega ** (6 / 11) * second

    frame = make(nbody, side, "--box", box, "--scale-factor", a)
    assert displacements(frame, box) - first == pytest.approx(second, abs=1e-3 * second.max())
    found = frame["velocity"].reshape(first.shape) / (a * expansion_rate(PLANCK, a))
    assert found == pytest.approx(velocity, abs=3e-3 * second.max())


def test_a_finer_lattice_has_the_same_long_waves(nbody):
    coarse, fine, other = (
        linear_density(make(nbody, side, *EARLY, "--seed", seed), 128, 1e-5)
        for side, seed in [(8, 5), (18, 5), (8, 6)]
    )
    shared = np.ix_(*[np.arange(-3, 4)] * 3)
    assert fine[shared] == pytest.approx(coarse[shared], abs=1e-5)
    assert other[shared] != pytest.approx(coarse[shared], abs=1e-2)


def test_any_ranks_make_the_same_bytes(nbody):
    made = set()
    for ranks, threads in [(1, 2), (3, 1), (8, 1)]:
        make(nbody, 6, ranks=ranks, env={"OMP_NUM_THREADS": threads})
        made.add((nbody.directory / "in.h5").read_bytes())
    assert len(made) == 1


def test_per_rank_keeps_the_mass_resolution(nbody):
    alone, three = make(nbody, 8), make(nbody, 8, "--per-rank", ranks=3)
    assert len(three["mass"]) == 12**3
    assert three["mass"] == pytest.approx(alone["mass"][0], rel=1e-14)


def test_tables_as_programs_and_people_save_them(nbody):
    plain = make(nbody, 4, *with_table(nbody, rows()))["position"]
    for text in [
        "#       k/h    P\n" + rows(separator="\t").replace("e", "E") + "\n\n# end",
        "\ufeff" + rows().replace("\n", "\r\n"),
        '"k (h/Mpc)","P"\n' + rows(separator=","),
    ]:
        assert (make(nbody, 4, *with_table(nbody, text))["position"] == plain).all()
    heading = "# Matter power spectrum P(k) at redshift z=49\n#    1:k (h/Mpc)  2:P (Mpc/h)^3\n"
    for z, text in [
        (49, heading),
        (1, "# not in redshift-space\n#z=1\n"),
        (1, "Z = 1.0\nk [h Mpc^-1], P(k,z=1) [Mpc^3/h^3]\n"),
        (0.5, "# Redshift: .5, with z_max=3 and H0 = 67.8 km/s/Mpc\n"),
    ]:
        early = rows(scale=(growth(PLANCK, 1 / (1 + z)) / growth(PLANCK, 1)) ** 2)
        assert make(nbody, 4, *with_table(nbody, text + early))["position"] == pytest.approx(plain)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (rows(K[K > 0.06]), "this box has waves from 0.04909 to 0.2551"),
        (rows(K[K < 0.2]), "use one that spans those modes"),
        (rows(K[::-1]), "line 2: k does not rise"),
        (rows(separator=" 1 "), "transfer functions"),
        ("-3 2.5\n-2 3.1\n", "no logarithms"),
        (rows() + "31 ", "line 201: P is missing"),
        ("# k [1/Mpc]  P [Mpc^3]\n" + rows(), "k is in 1/Mpc"),
        ("k (Mpc^-1),P\n" + rows(), "its units lack h"),
        ("# z=0\n# for a start at z=49\n" + rows(), "line 2: it names the redshifts 0 and 49"),
        ("# z={redshift}\n" + rows(), "the redshift is no number"),
        (rows(scale=1e-4), "may be of an early time"),
        ("", "has 0 rows"),
    ],
    ids=range(12),
)
def test_a_bad_table_gets_its_cause(nbody, text, saying):
    words = ["init", "cosmology", "--particles", 512, *with_table(nbody, text), "-o", "in.h5"]
    nbody.refuses(*words, saying=saying)


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("--particles 1e10", "up to 2048 particles along an edge"),
        ("--G 1", "Mpc/h"),
        ("--omega-matter 0.04", "--omega-baryon"),
        ("--omega-lambda 3", "does not expand"),
        ("--spectrum table --spectral-index 1", "--spectral-index does not apply"),
    ],
)
def test_bad_options(nbody, words, saying):
    nbody.refuses("init", "cosmology", *words.split(), "-o", "in.h5", saying=saying)
