cmake_minimum_required(VERSION 3.16)
project(numalens VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Map and measure a NUMA server, say what is wrong, and place programs")

option(NUMALENS_TESTS "Build the tests" OFF)
option(NUMALENS_WERROR "Treat warnings as errors" OFF)
option(NUMALENS_SANITIZE "Build with ASan and UBSan" OFF)
option(NUMALENS_STATIC "Link one fully static binary, and let cpack package it" OFF)
option(NUMALENS_FUZZ "Build only the fuzzer; needs clang" OFF)

# As part of another project, that one decides.
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Nothing internal is exported, so nothing can be interposed.
add_compile_options(-fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wundef -Wwrite-strings)
if(NUMALENS_WERROR)
    add_compile_options(-Werror)
endif()
if(NUMALENS_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(NUMALENS_SANITIZE OR NUMALENS_FUZZ)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -fno-omit-frame-pointer -g -O1)
    add_link_options(${sanitizers})
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPENDENCIES REQUIRED IMPORTED_TARGET hwloc>=2.4 jansson libutf8proc yaml-0.1)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
file(GLOB all_kernels src/measure/kernels/*.c)
list(REMOVE_ITEM library_sources ${cli_sources} ${api_sources} ${all_kernels})

# Only the kernels get instruction-set flags; the program chooses among them at run time.
set(kernels ${PROJECT_SOURCE_DIR}/src/measure/kernels)
set(kernel_sources ${kernels}/scalar.c ${kernels}/stream.c ${kernels}/portable.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
    list(APPEND kernel_sources ${kernels}/sse2.c ${kernels}/avx2.c ${kernels}/avx512.c)
    set_source_files_properties(${kernels}/avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
    set_source_files_properties(${kernels}/avx512.c PROPERTIES COMPILE_OPTIONS -mavx512f)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    list(APPEND kernel_sources ${kernels}/neon.c)
endif()
# An unoptimised kernel would report a wrong figure, so even a debug build optimises these.
set_property(SOURCE ${kernel_sources} src/measure/probes/pipeline.c
             APPEND PROPERTY COMPILE_OPTIONS -O2)

find_program(MSGFMT msgfmt)
if(NOT MSGFMT)
    message(FATAL_ERROR "msgfmt is missing; install the package gettext")
endif()
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/zh_cn.mo DEPENDS po/zh_CN.po VERBATIM
    COMMAND ${MSGFMT} --check-format --no-hash -o zh_cn.mo ${PROJECT_SOURCE_DIR}/po/zh_CN.po)

set(assets ${PROJECT_SOURCE_DIR}/src/view/html/assets)
foreach(file ${assets}/page.html ${assets}/page.css ${PROJECT_BINARY_DIR}/zh_cn.mo)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER nml_asset_${name} name)
    add_custom_command(OUTPUT ${name}.c DEPENDS ${file} packaging/embed.cmake VERBATIM
        COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${name}.c -DNAME=${name}
                -P ${PROJECT_SOURCE_DIR}/packaging/embed.cmake)
    list(APPEND library_sources ${PROJECT_BINARY_DIR}/${name}.c)
endforeach()

# The sources that have words for an importer to find in GBK and Windows-1252 too.
set(word_sources tools/lscpu/lscpu_keys.c scan.c text/clean.c)
list(TRANSFORM word_sources PREPEND ${PROJECT_SOURCE_DIR}/src/import/)
add_custom_command(OUTPUT legacy_words.c DEPENDS ${word_sources} packaging/legacy_words.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${word_sources}" -DOUTPUT=legacy_words.c
            -P ${PROJECT_SOURCE_DIR}/packaging/legacy_words.cmake)
list(APPEND library_sources ${PROJECT_BINARY_DIR}/legacy_words.c)

add_library(numalens_core STATIC ${library_sources} ${kernel_sources})
target_include_directories(numalens_core PUBLIC src include)
target_link_libraries(numalens_core PUBLIC Threads::Threads m)

add_executable(numalens ${cli_sources})
target_compile_definitions(numalens PRIVATE NUMALENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(numalens PRIVATE numalens_core)

if(NUMALENS_STATIC)
    target_include_directories(numalens_core PUBLIC ${DEPENDENCIES_INCLUDE_DIRS})
    target_link_directories(numalens_core PUBLIC ${DEPENDENCIES_LIBRARY_DIRS})
    target_link_libraries(numalens_core PUBLIC ${DEPENDENCIES_LIBRARIES} m ${CMAKE_DL_LIBS})
    target_sources(numalens PRIVATE packaging/no_udev.c)
    target_link_options(numalens PRIVATE -static -s)
else()
    target_link_libraries(numalens_core PUBLIC PkgConfig::DEPENDENCIES)
endif()

include(packaging/program.cmake)
if(NUMALENS_STATIC)
    include(packaging/packages.cmake)
else()
    include(packaging/library.cmake)
endif()

if(NUMALENS_FUZZ)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
    add_executable(fuzz ${fuzz_sources})
    target_link_libraries(fuzz PRIVATE numalens_core -fsanitize=fuzzer)
elseif(NUMALENS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
