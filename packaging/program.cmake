# Installs the program and what goes with it.
include(GNUInstallDirs)
install(TARGETS numalens RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# Apart from bin, so that a real mlc is shadowed only for those who put this folder on their PATH.
set(stand_ins ${CMAKE_INSTALL_LIBEXECDIR}/numalens)
file(RELATIVE_PATH to_program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/numalens
     ${CMAKE_INSTALL_FULL_BINDIR}/numalens)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links ${PROJECT_BINARY_DIR}/libexec)
foreach(name mlc lat_mem_rd)
    file(CREATE_LINK ${to_program} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
    file(CREATE_LINK ../numalens ${PROJECT_BINARY_DIR}/libexec/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${stand_ins})
endforeach()

set(NUMALENS_GENERATOR numalens CACHE STRING "A numalens that runs here, for a cross build's manual")
foreach(entry man:numalens.1:${CMAKE_INSTALL_MANDIR}/man1
              bash:numalens:${CMAKE_INSTALL_DATADIR}/bash-completion/completions
              zsh:_numalens:${CMAKE_INSTALL_DATADIR}/zsh/site-functions
              fish:numalens.fish:${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
    string(REPLACE ":" ";" entry ${entry})
    list(POP_FRONT entry syntax name directory)
    set(file ${PROJECT_BINARY_DIR}/manual/${name})
    add_custom_command(OUTPUT ${file} DEPENDS numalens VERBATIM
        COMMAND ${CMAKE_COMMAND} -E make_directory manual
        COMMAND ${NUMALENS_GENERATOR} manual --as ${syntax} -o ${file})
    install(FILES ${file} DESTINATION ${directory})
    list(APPEND manual_files ${file})
endforeach()
add_custom_target(numalens_manual ALL DEPENDS ${manual_files})

install(FILES packaging/numalens-metrics.service packaging/numalens-metrics.timer
              packaging/numalens-optimize.service
        DESTINATION lib/systemd/system)
install(FILES packaging/numalens.rules.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/numalens)
install(FILES README.md README.zh-CN.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
