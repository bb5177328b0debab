"""Cosmological files, and what they should give, computed in numpy."""

import itertools
from dataclasses import dataclass, replace
from math import erfc

import numpy as np
from foreign import KPC, write_tree

# In Mpc/h, km/s and 1e10 solar masses / h.
G = 6.6738e-8 * 1.989e43 / (1000 * KPC * 1e10)
CRITICAL_DENSITY = 3 * 100**2 / (8 * np.pi * G)
LITTLE_H = 0.678


@dataclass(frozen=True)
class Universe:
    position: np.ndarray
    velocity: np.ndarray  # peculiar
    shares: np.ndarray  # of the mass
    side: float = 32
    a: float = 0.02
    omega_matter: float = 0.308
    omega_lambda: float = 0.692
    softening: float = 0.08

    @property
    def mass(self):
        whole = self.omega_matter * CRITICAL_DENSITY * self.side**3
        return whole * self.shares / self.shares.sum()

    def but(self, **changes):
        return replace(self, **changes)

    def particles(self, velocity, rows=slice(None)):
        return {
            "Header@NumPart_ThisFile": [0, len(self.mass), 0, 0, 0, 0],
            "PartType1/Coordinates": self.position[rows],
            "PartType1/Velocities": velocity[rows],
            "PartType1/Masses": self.mass[rows],
            "PartType1/ParticleIDs": np.arange(len(self.mass))[rows],
        }

    def as_gadget(self, rows=slice(None)):
        return {
            **self.particles(self.velocity / np.sqrt(self.a), rows),
            "Header@BoxSize": float(self.side),
            "Header@Time": self.a,
            "Header@Redshift": 1 / self.a - 1,
            "Parameters@ComovingIntegrationOn": 1,
            "Parameters@Omega0": self.omega_matter,
            "Parameters@OmegaLambda": self.omega_lambda,
            "Parameters@HubbleParam": LITTLE_H,
            "Parameters@SofteningHalo": self.softening,
            "Parameters@UnitLength_in_cm": 1000 * KPC,
            "Parameters@UnitVelocity_in_cm_per_s": 1e5,
            "Parameters@UnitMass_in_g": 1.989e43,
        }

    def as_swift(self):
        """It has no h in its units, its Time is an age, and its numbers are arrays of one."""
        cosmology = {
            "Cosmological run": 1,
            "h": LITTLE_H,
            "Omega_m": self.omega_matter,
            "Omega_lambda": self.omega_lambda,
            "Omega_r": 0.0,
            "Omega_nu_0": 0.0,
            "w_0": -1.0,
            "w_a": 0.0,
        }
        return {
            **self.particles(self.velocity),
            **{f"Cosmology@{name}": [value] for name, value in cosmology.items()},
            "PartType1/Coordinates": self.position / LITTLE_H,
            "PartType1/Masses": self.mass / LITTLE_H,
            "Header@BoxSize": [self.side / LITTLE_H] * 3,
            "Header@Time": [5e-5],
            "Header@Scale-factor": [self.a],
            "Header@Redshift": [1 / self.a - 1],
            "Parameters@Gravity:comoving_DM_softening": str(self.softening / LITTLE_H),
            "Parameters@InitialConditions:periodic": "1",
            "Units@Unit length in cgs (U_L)": [1000 * KPC],
            "Units@Unit time in cgs (U_t)": [1000 * KPC / 1e5],
            "Units@Unit mass in cgs (U_M)": [1.989e43],
        }

    def write(self, nbody, name="in.hdf5", rows=slice(None)):
        return write_tree(nbody.directory / name, self.as_gadget(rows))


def at_rest(position, shares=None, **settings):
    shares = np.ones(len(position)) if shares is None else np.array(shares, float)
    return Universe(position, np.zeros_like(position), shares, **settings)


def lattice(counts, side=32):
    """In the order of nbody's ids: x runs fastest."""
    return np.indices(counts[::-1]).reshape(3, -1).T[:, ::-1] * (side / np.array(counts))


def clumps(seed, count):
    """Halos of many sizes, one of them on a corner of the box, with a tenth of tracers."""
    rng = np.random.default_rng(seed)
    centres = np.vstack([[0, 0, 0], rng.uniform(0, 32, (7, 3))])[rng.integers(8, size=count)]
    position = centres + rng.normal(size=(count, 3)) * 10 ** rng.uniform(-1, 1, (count, 1))
    shares = rng.uniform(1, 3, count) * (np.arange(count) % 10 < 9)
    return Universe(position % 32, rng.normal(0, 300, (count, 3)), shares, a=0.5)


def spline_mass(u):
    """Springel, Yoshida and White (2001), equation 71, integrated."""
    inner = 32 / 3 * u**3 - 192 / 5 * u**5 + 32 * u**6
    outer = 64 / 3 * u**3 - 48 * u**4 + 192 / 5 * u**5 - 32 / 3 * u**6 - 1 / 15
    return np.select([u < 0.5, u < 1], [inner, outer], 1)


def waves(highest):
    """One of each opposite pair."""
    every = np.array(list(itertools.product(range(-highest, highest + 1), repeat=3)))
    return every[: len(every) // 2]


def ewald_accelerations(universe):
    """Comoving. The nearest image and those waves leave out under 1e-6."""
    position, mass, side = universe.position, universe.mass, universe.side
    alpha = 8 / side
    apart = (position[mass > 0] - position[:, None] + side / 2) % side - side / 2
    r = np.maximum(np.linalg.norm(apart, axis=2), 1e-30)
    x = alpha * r
    near = np.vectorize(erfc)(x) + 2 / np.sqrt(np.pi) * x * np.exp(-x * x)
    near = np.where(x > 1e-9, near + spline_mass(r / (2.8 * universe.softening)) - 1, 0)
    total = np.einsum("ij,ijk->ik", mass[mass > 0] * near / r**3, apart)
    k = 2 * np.pi / side * waves(9)
    k2 = (k * k).sum(axis=1)
    phases = np.exp(1j * position @ k.T)
    green = 8 * np.pi / side**3 * np.exp(-k2 / (4 * alpha**2)) / k2
    return G * (total + ((mass @ phases) * green * phases.conj()).imag @ k)


def expansion_rate(universe, a):
    """H, in km/s per Mpc/h."""
    curvature = 1 - universe.omega_matter - universe.omega_lambda
    return 100 * np.sqrt(universe.omega_matter / a**3 + curvature / a**2 + universe.omega_lambda)


def growth(universe, a):
    """Heath's (1977) integral, scaled to start as a."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    root = (nodes + 1) / 2 * np.sqrt(a)
    integral = np.sqrt(a) * weights @ (root / (root**2 * expansion_rate(universe, root**2)) ** 3)
    return 2.5e4 * universe.omega_matter * expansion_rate(universe, a) * integral


def growing_mode(universe, displacement):
    """The lattice as Zel'dovich moves it, given its displacement for a growth factor of 1."""
    a = universe.a
    slope = (growth(universe, 1.0001 * a) - growth(universe, 0.9999 * a)) / 2e-4
    return universe.but(
        position=(universe.position + growth(universe, a) * displacement) % universe.side,
        velocity=a * expansion_rate(universe, a) * slope * displacement,
    )


def read_spectrum(results, step):
    return np.genfromtxt(results.path / f"power-{step:010}.csv", delimiter=",", names=True)
