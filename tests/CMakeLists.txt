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

file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/test_*.c)
list(REMOVE_ITEM unit_tests test_pairs.c)
foreach(file ${unit_tests})
    string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" topic ${file})
    add_unit_test(${topic} ${file})
endforeach()
add_unit_test(pairs_mixed test_pairs.c NBODY_MIXED=1)
add_unit_test(pairs_double test_pairs.c NBODY_MIXED=0)

# Compiled and linted with the rest; only a fuzzing build links it.
add_library(fuzz_eam OBJECT fuzz/fuzz_eam.c)
target_link_libraries(fuzz_eam PRIVATE nbody_core)

add_executable(fft_driver system/fft_driver.c)
target_link_libraries(fft_driver PRIVATE nbody_core)

add_library(file_faults MODULE system/file_faults.c)
target_compile_definitions(file_faults PRIVATE _GNU_SOURCE)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})

if(HDF5_C_LIBRARIES MATCHES "^/usr/lib/[^;]*/hdf5/")
    add_library(no_curl SHARED system/no_curl.c)
    set_target_properties(no_curl PROPERTIES OUTPUT_NAME curl SOVERSION 4
        LIBRARY_OUTPUT_DIRECTORY no_curl)
    file(CONFIGURE OUTPUT no_curl.versions CONTENT "CURL_OPENSSL_4 {};")
    target_link_options(no_curl PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/no_curl.versions)
endif()

add_library(doze MODULE system/doze.c)
target_compile_definitions(doze PRIVATE _GNU_SOURCE)

add_library(send_faults MODULE system/send_faults.c)
target_link_libraries(send_faults PRIVATE MPI::MPI_C)

add_library(paired_nodes MODULE system/paired_nodes.c)
target_link_libraries(paired_nodes PRIVATE MPI::MPI_C)

add_library(soak_faults MODULE system/soak_faults.c)
target_compile_definitions(soak_faults PRIVATE _GNU_SOURCE)
target_link_libraries(soak_faults PRIVATE MPI::MPI_C m)

foreach(candidate ${NBODY_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import h5py, xdist" RESULT_VARIABLE missing
        OUTPUT_QUIET ERROR_QUIET)
    if(NOT missing)
        set(python ${candidate})
        break()
    endif()
endforeach()

# Some tests mostly wait, so there are more workers than cores. Under sanitizers few do.
include(ProcessorCount)
ProcessorCount(cores)
math(EXPR workers "${cores} + 4")
if(NBODY_SANITIZE)
    math(EXPR workers "${cores} + 1")
endif()

function(add_python_tests name selection workers)
    if(NOT python)
        add_skipped_test(${name} "no Python with h5py, pytest and pytest-xdist was found")
        return()
    endif()
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        COMMAND ${python} -m pytest -q -p xdist -n ${workers} --dist loadfile -m ${selection})
    set(environment NBODY=$<TARGET_FILE:nbody> NBODY_MPIEXEC=${MPIEXEC_EXECUTABLE}
        NBODY_FILE_FAULTS=$<TARGET_FILE:file_faults> NBODY_SANITIZED=$<BOOL:${NBODY_SANITIZE}>
        PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
        TIMEOUT 3600 COST 100)
endfunction()

add_python_tests(system "not gpu" ${workers})
add_python_tests(gpu gpu 4)

# MPI keeps memory to the end, and libraries that it has unloaded cannot be named in a suppression.
# Freed memory in quarantine counts against the limit under which nbody reads a file.
set(asan detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1:quarantine_size_mb=16)
get_property(all_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=${asan})
