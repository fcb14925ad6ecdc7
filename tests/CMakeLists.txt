pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC numalens_core PkgConfig::CMOCKA)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(unit_${name} ${source})
    target_link_libraries(unit_${name} PRIVATE test_support)
    add_test(NAME unit/${name} COMMAND unit_${name})
    # Some pin threads, which others would see. Under emulation, running all in turn takes too long.
    if(NOT CMAKE_CROSSCOMPILING OR name STREQUAL api)
        set_tests_properties(unit/${name} PROPERTIES RUN_SERIAL ON)
    endif()
endforeach()

if(NUMALENS_STATIC)
    target_sources(test_support PRIVATE ${api_sources})
    target_compile_definitions(test_support PRIVATE NUMALENS_VERSION="${PROJECT_VERSION}")
else()
    target_link_libraries(unit_api PRIVATE numalens::numalens)
endif()
target_compile_definitions(test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_definitions(unit_c2c PRIVATE DEFAULT_CORPUS="${PROJECT_SOURCE_DIR}/../shared/corpus")

add_executable(check_kernels tools/check_kernels.c)
target_link_libraries(check_kernels PRIVATE numalens_core)
add_test(NAME unit/kernels COMMAND check_kernels)

add_executable(list_events tools/list_events.c)
target_link_libraries(list_events PRIVATE numalens_core)
add_executable(stress_ring tools/stress_ring.c)
target_include_directories(stress_ring PRIVATE ../include)
target_link_libraries(stress_ring PRIVATE Threads::Threads)
add_test(NAME unit/ring_stress COMMAND stress_ring 4000)

if(CMAKE_CROSSCOMPILING)
    return()
endif()

# Only so that the compiler and clang-tidy see it; ./dev fuzz links it.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PRIVATE numalens_core)

add_library(old_files MODULE tools/old_files.c)
add_executable(make_fleet tools/make_fleet.c)
target_link_libraries(make_fleet PRIVATE test_support)

foreach(tool libc_copy race)
    add_executable(${tool} tools/${tool}.c)
    target_link_libraries(${tool} PRIVATE numalens_core)
endforeach()

add_executable(refuse tools/refuse.c)
add_executable(workers tools/workers.c)
add_executable(subject tools/subject.c)
target_link_libraries(subject PRIVATE Threads::Threads)
foreach(level 0 2)
    add_executable(talkers_O${level} tools/talkers.c)
    target_compile_options(talkers_O${level} PRIVATE -O${level} -fno-sanitize=all)
    target_link_libraries(talkers_O${level} PRIVATE Threads::Threads)
endforeach()
add_executable(pipeline ../examples/pipeline.c)
target_link_libraries(pipeline PRIVATE numalens::static)

# The sanitizers' own memory and speed would defeat the scripts that limit or measure either.
if(NUMALENS_SANITIZE)
    set(scripts e2e/usage.sh e2e/sources.sh e2e/reports.sh e2e/corpus.sh e2e/pastes.sh
                e2e/imports.sh e2e/cases.sh e2e/tune.sh e2e/plan.sh e2e/pin.sh
                e2e/queue.sh e2e/trial.sh e2e/compare.sh e2e/language.sh
                e2e/later_release.sh e2e/machines.sh e2e/archives.sh e2e/overwrite.sh
                e2e/faults.sh e2e/dimm_faults.sh e2e/host_faults.sh
                e2e/pressure.sh e2e/pressure_faults.sh e2e/services.sh e2e/optimize.sh
                e2e/ranks.sh e2e/kubelet.sh)
else()
    file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
         e2e/*.sh system/*.sh lab/*.sh)
endif()
foreach(script ${scripts})
    string(REGEX REPLACE "[.]sh$" "" name ${script})
    add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    # A test that measures or places must find the host idle. These only read files.
    if(NOT name MATCHES "^e2e/(archives|cases|compare|corpus|dimm_faults|faults|host_faults|imports|kubelet|later_release|machines|overwrite|pastes|pressure_faults|published|ranks|reports|sources)$")
        set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
    endif()
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200
                         ENVIRONMENT "NUMALENS=$<TARGET_FILE:numalens>;REFUSE=$<TARGET_FILE:refuse>")
    if(NOT script MATCHES "^e2e/")
        set_tests_properties(${name} PROPERTIES LABELS test-all)
    endif()
endforeach()
