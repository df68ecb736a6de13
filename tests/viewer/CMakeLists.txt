# Unit tests of the viewer's logic, and Chromium and Firefox against the real server.
find_program(NPM npm)
if(NOT NPM)
  message(STATUS "The viewer's tests need npm, and are left out")
  return()
endif()

add_test(NAME viewer COMMAND sh -c "('${NPM}' ls --silent >/dev/null || '${NPM}' ci --prefer-offline) && '${NPM}' test"
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/client/viewer)
set_tests_properties(viewer PROPERTIES
  COST 100  # The longest test starts first.
  TIMEOUT 1800 LABELS viewer ENVIRONMENT RANKSCOPE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
