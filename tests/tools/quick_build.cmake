# For what test_install.py must compile: shortest in sum with its runs. Optimisation changes no bit.
set(CMAKE_C_FLAGS_RELEASE "-O0 -pipe")
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF)
file(GLOB_RECURSE kernels ${PROJECT_SOURCE_DIR}/src/cpu/*.c)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O1)
