# What `cmake --install` and `cpack` put under a prefix. The tree can be moved afterwards.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(shared ${CMAKE_INSTALL_DATADIR}/nbody)

function(directories_outside_the_system result)
    set(directories)
    foreach(file ${ARGN})
        cmake_path(GET file PARENT_PATH directory)
        if(IS_ABSOLUTE "${file}" AND NOT directory MATCHES "^(/usr)?/(bin|lib|lib64)(/|$)")
            list(APPEND directories ${directory})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES directories)
    set(${result} ${directories} PARENT_SCOPE)
endfunction()

# CMake alone leaves out the directories of LIBRARY_PATH, which is where modules put theirs.
directories_outside_the_system(library_directories
    ${MPI_C_LIBRARIES} ${HDF5_C_LIBRARIES} ${OpenMP_C_LIBRARIES} ${NCCL_LIBRARY})
set_property(TARGET nbody APPEND PROPERTY INSTALL_RPATH ${library_directories})
set_property(TARGET nbody PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS nbody)

# The Python commands find their packages, the inputs and the job scripts from their real paths.
file(GLOB commands CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/nbody-*)
file(GLOB python_packages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/nbody_*)
file(GLOB data CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/inputs ${PROJECT_SOURCE_DIR}/jobs)
set(as_they_are USE_SOURCE_PERMISSIONS REGEX "/__pycache__$|\\.out(\\.[0-9]+)?$" EXCLUDE)
install(PROGRAMS ${commands} DESTINATION ${shared}/tools)
install(DIRECTORY ${python_packages} DESTINATION ${shared}/tools ${as_they_are})
install(DIRECTORY ${data} DESTINATION ${shared} ${as_they_are})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE CITATION.cff TYPE DOC)
# The name under which Debian looks for a licence.
install(FILES LICENSE TYPE DOC RENAME copyright)

set(staged ${PROJECT_BINARY_DIR}/to-install)
file(MAKE_DIRECTORY ${staged})
file(RELATIVE_PATH tools_from_bin ${CMAKE_INSTALL_FULL_BINDIR}
    ${CMAKE_INSTALL_FULL_DATADIR}/nbody/tools)
foreach(command ${commands})
    cmake_path(GET command FILENAME name)
    file(CREATE_LINK ${tools_from_bin}/${name} ${staged}/${name} SYMBOLIC)
    install(FILES ${staged}/${name} TYPE BIN)
endforeach()

# The man page is the text of --help, printed by a program that does not start MPI.
if(NOT CMAKE_CROSSCOMPILING)
    add_executable(print_help ${packaging}/print_help.c)
    target_link_libraries(print_help PRIVATE nbody_core)
    set_property(TARGET print_help PROPERTY BUILD_RPATH ${library_directories})
    add_dependencies(nbody print_help)
    install(CODE "
        set(print_help [[$<TARGET_FILE:print_help>]])
        set(page [[${staged}/nbody.1]])
        set(version ${PROJECT_VERSION})
        include([[${packaging}/ManPage.cmake]])")
    install(FILES ${staged}/nbody.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(module_directory ${CMAKE_INSTALL_DATADIR}/modulefiles/nbody)
file(RELATIVE_PATH prefix_from_module ${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/nbody
    ${CMAKE_INSTALL_PREFIX})
directories_outside_the_system(mpi_directory ${MPIEXEC_EXECUTABLE})
configure_file(${packaging}/modulefile.in ${staged}/modulefile @ONLY)
install(FILES ${staged}/modulefile DESTINATION ${module_directory} RENAME ${PROJECT_VERSION})

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "Who maintains the packages of this build")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "n-body and molecular dynamics proxy application")
set(CPACK_PACKAGE_DESCRIPTION
    "The same input gives the same bits on any number of ranks and across restarts.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps cannot see: the launcher, and what the Python commands import.
set(launcher openmpi-bin)
if(MPI_C_LIBRARIES MATCHES "mpich")
    set(launcher mpich)
endif()
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${launcher} "python3 (>= 3.10)" python3-ase
    python3-h5py python3-matplotlib python3-numpy python3-pil python3-scipy)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/SystemPython.cmake)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "/\\.venv/" "/__pycache__/" "/\\.[a-z]+_cache/"
    "^${PROJECT_SOURCE_DIR}/build[^/]*/")
include(CPack)
