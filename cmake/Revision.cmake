# Run at each build, with SOURCE and BINARY: writes build.c, and touches it only if it changes.
if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
        WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE
        ERROR_QUIET)
endif()

# Tells builds apart where git cannot: edited checkouts, and copies.
file(GLOB_RECURSE files ${SOURCE}/src/*.[ch] ${SOURCE}/cuda/*.cu ${SOURCE}/cuda/*.cuh
    ${SOURCE}/cuda/*.h)
foreach(file ${files})
    file(SHA256 ${file} digest)
    string(SHA256 sources "${sources}${digest}")
endforeach()
string(SUBSTRING ${sources} 0 12 sources)

file(READ ${BINARY}/flags.txt flags)
string(REGEX REPLACE "[\\\"]" "\\\\\\0" flags "${flags}")
file(CONFIGURE OUTPUT ${BINARY}/build.c @ONLY CONTENT [[
const char BUILD_REVISION[] = "@revision@";
const char BUILD_SOURCES[] = "@sources@";
const char BUILD_FLAGS[] = "@flags@";
]])
