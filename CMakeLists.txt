cmake_minimum_required(VERSION 3.22)
project(nbody VERSION 0.2.0 LANGUAGES C)

option(NBODY_WERROR "Treat compiler warnings as errors" OFF)
option(NBODY_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
set(NBODY_CUDA AUTO CACHE STRING "Build the GPU back end: AUTO, ON or OFF")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(HDF5 1.10.2 REQUIRED COMPONENTS C)

include(cmake/Flags.cmake)

# Compiles sources once for each precision; see src/physics/real.h.
function(add_in_both_precisions target name)
    foreach(mixed 0 1)
        add_library(${name}_${mixed} OBJECT ${ARGN})
        target_compile_definitions(${name}_${mixed} PRIVATE NBODY_MIXED=${mixed})
        target_link_libraries(${name}_${mixed} PRIVATE nbody_flags)
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}_${mixed}>)
    endforeach()
endfunction()

# Compiles the tree's kernels again, for a periodic box; see src/physics/gravity.h.
function(add_periodic_tree target name kernels walk)
    add_in_both_precisions(${target} ${name} ${walk})
    target_sources(${name}_0 PRIVATE ${kernels})
    foreach(mixed 0 1)
        target_compile_definitions(${name}_${mixed} PRIVATE NBODY_PERIODIC=1)
    endforeach()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
set(in_precisions src/cpu/md/kernels.c src/cpu/md/forces.c src/cpu/gravity/walk.c
    src/cpu/mesh/kernels.c src/cpu/water/kernels.c)
list(JOIN in_precisions "|" apart)
list(FILTER sources EXCLUDE REGEX "(src/main.c|${apart})$")
add_library(nbody_core STATIC ${sources})
add_in_both_precisions(nbody_core cpu_kernels ${in_precisions})
add_periodic_tree(nbody_core cpu_periodic src/cpu/gravity/kernels.c src/cpu/gravity/walk.c)
target_link_libraries(nbody_core PUBLIC nbody_flags MPI::MPI_C HDF5::HDF5 Threads::Threads m
    ${CMAKE_DL_LIBS})

add_executable(nbody src/main.c)
target_link_libraries(nbody PRIVATE nbody_core)

include(cmake/Cuda.cmake)
include(cmake/Provenance.cmake)

include(cmake/Install.cmake OPTIONAL)

enable_testing()
add_subdirectory(tests)
