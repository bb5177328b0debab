# Neither kind of test is needed to build nbody. One whose tools are missing reports a skip.
function(add_skipped_test name reason)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)

function(add_unit_test name source)
    if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
        add_skipped_test(unit.${name} "cmocka was not found")
        return()
    endif()
    add_executable(test_${name} unit/${source})
    target_compile_definitions(test_${name} PRIVATE ${ARGN})
    target_include_directories(test_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
    target_link_libraries(test_${name} PRIVATE nbody_core ${CMOCKA_LIBRARY})
    add_test(NAME unit.${name} COMMAND test_${name})
endfunction()

add_unit_test(sums test_sums.c)
add_unit_test(geometry test_geometry.c)
add_unit_test(stall test_stall.c)
add_unit_test(timeline test_timeline.c)
add_unit_test(parameters test_parameters.c)
add_unit_test(soak test_soak.c)
add_unit_test(pairs_mixed test_pairs.c NBODY_MIXED=1)
add_unit_test(pairs_double test_pairs.c NBODY_MIXED=0)

# Compiled and linted with the rest; only a fuzzing build links it.
add_library(fuzz_eam OBJECT fuzz/fuzz_eam.c)
target_link_libraries(fuzz_eam PRIVATE nbody_core)

add_library(file_faults MODULE system/file_faults.c)
target_compile_definitions(file_faults PRIVATE _GNU_SOURCE)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})

add_library(send_faults MODULE system/send_faults.c)
target_link_libraries(send_faults PRIVATE MPI::MPI_C)

add_library(soak_faults MODULE system/soak_faults.c)
target_compile_definitions(soak_faults PRIVATE _GNU_SOURCE)
target_link_libraries(soak_faults PRIVATE MPI::MPI_C m)

foreach(candidate ${NBODY_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import h5py, pytest" RESULT_VARIABLE missing
        OUTPUT_QUIET ERROR_QUIET)
    if(NOT missing)
        set(python ${candidate})
        break()
    endif()
endforeach()

function(add_system_test name file selection)
    if(NOT python)
        add_skipped_test(${name} "no Python with pytest and h5py was found")
        return()
    endif()
    add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -m ${selection} ${file})
    set(environment NBODY=$<TARGET_FILE:nbody> NBODY_MPIEXEC=${MPIEXEC_EXECUTABLE}
        NBODY_FILE_FAULTS=$<TARGET_FILE:file_faults> NBODY_SANITIZED=$<BOOL:${NBODY_SANITIZE}>)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
        TIMEOUT 900)
endfunction()

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file ${system_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" topic ${file})
    file(STRINGS ${file} uses_gpu REGEX "def test_.*\\((device|gpu)[,)]")
    if(NOT topic STREQUAL "gpu")
        add_system_test(system.${topic} ${file} "not gpu")
    endif()
    if(uses_gpu)
        add_system_test(gpu.${topic} ${file} gpu)
    endif()
endforeach()

# The Python commands, job scripts and packages.
file(GLOB tool_tests CONFIGURE_DEPENDS tools/test_*.py)
foreach(file ${tool_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" topic ${file})
    add_system_test(tools.${topic} ${file} "not alone")
    file(STRINGS ${file} needs_quiet REGEX "mark\\.alone")
    if(needs_quiet)
        add_system_test(tools.${topic}_alone ${file} alone)
        set_tests_properties(tools.${topic}_alone PROPERTIES RUN_SERIAL ON)
    endif()
endforeach()

# The longest start first, or the run would end on one core.
set_tests_properties(system.faults system.same_bits system.soak system.verify tools.install tools.jobs
    PROPERTIES COST 100)

# MPI keeps memory to the end, and libraries that it has unloaded cannot be named in a suppression.
get_property(all_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT
    ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1)
