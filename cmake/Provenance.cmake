# Puts the revision and the flags into the program, for its reports.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${c_flags})
if(TARGET nbody_cuda)
    list(JOIN CMAKE_CUDA_ARCHITECTURES , architectures)
    list(APPEND flags nvcc: ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} ${cuda_flags}
        -arch=${architectures})
endif()
list(FILTER flags EXCLUDE REGEX "^-W")
list(JOIN flags " " flags)
file(WRITE ${PROJECT_BINARY_DIR}/flags.txt "${flags}")

add_custom_target(revision BYPRODUCTS build.c
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBINARY=${PROJECT_BINARY_DIR}
        -P ${CMAKE_CURRENT_LIST_DIR}/Revision.cmake VERBATIM)
target_sources(nbody_core PRIVATE ${PROJECT_BINARY_DIR}/build.c)
add_dependencies(nbody_core revision)
