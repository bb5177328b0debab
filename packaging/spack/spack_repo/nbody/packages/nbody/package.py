from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Nbody(CMakePackage, CudaPackage):
    """An n-body and molecular dynamics proxy application that gives the same bits on any number
    of ranks and across restarts."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("python", default=True, description="The libraries of the Python commands")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.22:", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10.2:")
    depends_on("cuda@11.8:", when="+cuda")
    for architecture in CudaPackage.cuda_arch_values:
        depends_on(f"nccl cuda_arch={architecture}", when=f"+cuda cuda_arch={architecture}")
    depends_on("python@3.10:", type="run", when="+python")
    for library in ("ase", "h5py", "matplotlib", "numpy", "pillow", "scipy"):
        depends_on(f"py-{library}", type="run", when="+python")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=90")

    def cmake_args(self):
        arguments = [self.define_from_variant("NBODY_CUDA", "cuda")]
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
            arguments.append(self.define("NCCL_ROOT", self.spec["nccl"].prefix))
        return arguments
