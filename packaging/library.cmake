# libnumalens, shared and static, with the files that let other builds find it.
include(CMakePackageConfigHelpers)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(numalens_api OBJECT ${api_sources})
target_include_directories(numalens_api PUBLIC include)
target_compile_definitions(numalens_api PRIVATE NUMALENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(numalens_api PUBLIC numalens_core)

add_library(numalens_shared SHARED $<TARGET_OBJECTS:numalens_api>)
target_include_directories(numalens_shared INTERFACE ${public_headers})
target_link_libraries(numalens_shared PRIVATE numalens_core)
target_link_options(numalens_shared PRIVATE "LINKER:--version-script=${packaging}/numalens.map")
set_target_properties(numalens_shared PROPERTIES OUTPUT_NAME numalens EXPORT_NAME numalens
                      LINK_DEPENDS ${packaging}/numalens.map
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

# An archive has no list of exports, so its objects are merged, and internal symbols made local.
set(sealed ${PROJECT_BINARY_DIR}/numalens_sealed.o)
add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r -o ${sealed} $<TARGET_OBJECTS:numalens_api> $<TARGET_FILE:numalens_core>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=numalens_* ${sealed}
    DEPENDS numalens_api numalens_core $<TARGET_OBJECTS:numalens_api>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(numalens_static STATIC ${sealed})
target_include_directories(numalens_static INTERFACE ${public_headers})
target_link_libraries(numalens_static INTERFACE ${DEPENDENCIES_LDFLAGS} Threads::Threads m)
set_target_properties(numalens_static PROPERTIES OUTPUT_NAME numalens EXPORT_NAME static
                      LINKER_LANGUAGE C)

add_library(numalens::numalens ALIAS numalens_shared)
add_library(numalens::static ALIAS numalens_static)

set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/numalens)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(${packaging}/numalens.pc.in numalens.pc @ONLY)
write_basic_package_version_file(numalens-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS numalens_shared numalens_static EXPORT numalens-targets)
install(EXPORT numalens-targets NAMESPACE numalens:: DESTINATION ${cmake_files})
install(DIRECTORY include/numalens TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/numalens.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${packaging}/numalens-config.cmake ${PROJECT_BINARY_DIR}/numalens-config-version.cmake
        DESTINATION ${cmake_files})
