# One test for each file, so that they run side by side. Debian's own Python has the packages that they need.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin NO_CMAKE_PATH)
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE test_ e2e_ name ${name})
  add_test(NAME ${name} COMMAND ${SYSTEM_PYTHON} -B -m pytest -q -p no:cacheprovider ${module})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900 LABELS e2e ENVIRONMENT RANKSCOPE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
