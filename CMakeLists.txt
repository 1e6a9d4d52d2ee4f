cmake_minimum_required(VERSION 3.20)
project(drover VERSION 0.1.0 LANGUAGES C)

option(DROVER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DROVER_FUZZ "With clang and DROVER_SANITIZE, instrument for libFuzzer" OFF)
option(DROVER_COVERAGE "Count the lines that run in the folders that scripts/coverage measures" OFF)
option(DROVER_TESTS "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g -D_FORTIFY_SOURCE=2") # assertions stay on

add_compile_definitions(_GNU_SOURCE DROVER_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wvla -fstack-protector-strong)
# Tables leave their last columns out, and those are zero.
add_compile_options(-Wno-missing-field-initializers)
# A shepherd is forked for every job, so it is kept free of the code that it never runs.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)
# --as-needed keeps GLib and libevent out of the commands, which start thousands of times.
add_link_options(LINKER:--as-needed LINKER:-z,relro LINKER:-z,now)
if(DROVER_SANITIZE)
    # This builds in about half the time, and a report still has its lines.
    set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O1 -g1")
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    # An empty array ends at NULL + 0, which GCC and the next C standard allow.
    add_compile_options(-fno-delete-null-pointer-checks)
endif()
if(DROVER_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive>=3.3)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_core>=2.1)
pkg_check_modules(http REQUIRED IMPORTED_TARGET libevent_extra>=2.1 libevent_openssl>=2.1)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.12)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl>=3.0)
pkg_check_modules(pam IMPORTED_TARGET pam>=1.4)
pkg_check_modules(pmix IMPORTED_TARGET pmix>=4.1)
pkg_check_modules(pq IMPORTED_TARGET libpq>=14)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c>=1.3)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.34)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc>=2.4)
pkg_check_modules(xau REQUIRED IMPORTED_TARGET xau)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4>=1.9)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(WSLAY_LIBRARY wslay)

# Each library fewer to load makes every command, and every shepherd's fork, measurably quicker.
foreach(module jansson protobuf utf8proc xau)
    find_library(${module}_FILE NAMES lib${${module}_LIBRARIES}.a ${${module}_LIBRARIES}
        HINTS ${${module}_LIBRARY_DIRS} REQUIRED)
    set_target_properties(PkgConfig::${module} PROPERTIES INTERFACE_LINK_LIBRARIES ${${module}_FILE})
endforeach()

add_subdirectory(src)
add_subdirectory(packaging)
add_subdirectory(bench/emulator)
add_subdirectory(bench/history)
if(DROVER_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
    add_subdirectory(tests/simulation)
    add_subdirectory(tests/fuzz)
endif()
