# The .deb and the .rpm. They hold the static binary, and so depend on nothing.
install(FILES packaging/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
# Debian's zsh looks only here below /usr.
install(FILES ${PROJECT_BINARY_DIR}/manual/_numalens
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

set(CPACK_GENERATOR DEB RPM)
set(CPACK_PACKAGE_CONTACT "The numalens developers")
set(CPACK_PACKAGE_VENDOR "The numalens developers")
set(CPACK_PACKAGE_DESCRIPTION "Finds hidden nodes, missing DIMMs, split L3 groups and far devices.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clustershell, perftest")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_LICENSE "MIT and BSD and LGPLv2+")
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
# The rpm of CentOS 7 cannot unpack zstd.
set(CPACK_RPM_COMPRESSION_TYPE gzip)
# The binary is stripped already, and this host's strip may not know its processor.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __strip /bin/true\n%define _build_id_links none")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/libexec /usr/lib/systemd /usr/lib/systemd/system /usr/share/man /usr/share/man/man1
    /usr/share/bash-completion /usr/share/bash-completion/completions)
include(CPack)
