# What `cmake --install` installs, and the Debian package that CPack makes of it.
include(GNUInstallDirs)
set(RANKSCOPE_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package is installed")

foreach(program rankscope rankscope-server rankscope-synth)
  if(TARGET ${program})
    list(APPEND programs ${program})
    list(APPEND program_files $<TARGET_FILE:${program}>)
    install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
  endif()
endforeach()
# Libraries of a module or a conda environment are then found without it being loaded.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})

if(NOT CMAKE_CROSSCOMPILING)  # The pages are made by running the programs.
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
  add_custom_command(
    OUTPUT ${pages}/rankscope.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-pages ${pages} ${program_files}
    DEPENDS ${programs} make-man-pages help-to-man.awk
    COMMENT "Writing the man pages"
    VERBATIM)
  add_custom_target(man_pages ALL DEPENDS ${pages}/rankscope.1)
  install(DIRECTORY ${pages} TYPE MAN)
endif()

install(DIRECTORY ../client/python/rankscope DESTINATION ${RANKSCOPE_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../docs ../LICENSES TYPE DOC)
install(FILES ../LICENSE ../NOTICE.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")  # scripts/package makes the source archive, from what git tracks.
set(CPACK_PACKAGE_CONTACT "The rankscope authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "trace viewer for parallel programs")
set(CPACK_PACKAGE_DESCRIPTION
    "An MPI server maps large traces where they lie, and answers a browser viewer,\na command line and Python.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fonts-dejavu-core)
if(RANKSCOPE_SERVER)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openssh-client, xdg-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, eztrace, python3-pandas")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
