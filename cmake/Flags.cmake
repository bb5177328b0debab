# Debian's mpiexec is a link to whichever MPI is the default today. Other links stay as they are,
# since launchers tell by their name what to do.
set(launcher ${MPIEXEC_EXECUTABLE})
if(IS_SYMLINK "${launcher}")
    file(READ_SYMLINK ${launcher} alternative)
    if(alternative MATCHES "^/etc/alternatives/")
        file(READ_SYMLINK ${alternative} launcher)
    endif()
endif()

# What every source file is compiled with. The floating-point flags are part of the numerics.
add_library(nbody_flags INTERFACE)
target_include_directories(nbody_flags INTERFACE src cuda)
target_compile_definitions(nbody_flags INTERFACE
    $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>
    NBODY_MPIEXEC="${launcher}"
    NBODY_VERSION="${PROJECT_VERSION}"
    NBODY_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

find_package(Threads REQUIRED)
target_link_libraries(nbody_flags INTERFACE OpenMP::OpenMP_C Threads::Threads)

if(CMAKE_C_COMPILER_ID MATCHES "NVHPC|PGI")
    set(c_flags -Kieee -Mnofma -Mnoflushz -Mnodaz)
else()
    # The last two change no value; without them the pair loop does not vectorise.
    set(c_flags -ffp-contract=off -fno-math-errno -fno-trapping-math
        -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
endif()
if(NBODY_WERROR)
    list(APPEND c_flags -Werror)
endif()
if(NBODY_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    list(APPEND c_flags ${sanitizers} -g1 -fno-omit-frame-pointer)
    target_link_options(nbody_flags INTERFACE ${sanitizers})
endif()
target_compile_options(nbody_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
