# What `cmake --install` puts in place, and the packages that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS lbdrift)
# kubectl takes any kubectl-NAME on the PATH as its plugin NAME.
file(CREATE_LINK lbdrift ${PROJECT_BINARY_DIR}/kubectl-lbdrift SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-lbdrift TYPE BIN)

install(FILES deploy/package/lbdrift.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES deploy/package/lbdrift.bash RENAME lbdrift
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/chart deploy/rights deploy/sidecar
        DESTINATION ${CMAKE_INSTALL_DATADIR}/lbdrift)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME lbdrift-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR lbdrift)
set(CPACK_PACKAGE_CONTACT lbdrift CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
    "Compares what was declared, what is on each Service, and what AWS or Azure
really has, and reports each difference with its cause and fix. It never
writes to the cloud.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
