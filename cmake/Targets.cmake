# rankscope_library(NAME [USES target...] [PRIVATE target...])
# Makes the library rankscope_NAME of the current folder's sources, main.cpp apart.
# USES are the dependencies that its headers show.
function(rankscope_library name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(rankscope_${name} STATIC ${sources})
  target_include_directories(rankscope_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(rankscope_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# rankscope_test(NAME target...)
# Makes the Catch2 program test_NAME of the current folder's sources.
function(rankscope_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(test_${name} PRIVATE -O0)  # Tests take longer to optimise than to run.
  # Catch2 comes last, or its uninstrumented copy of shared_ptr would make ThreadSanitizer see races.
  target_link_libraries(test_${name} PRIVATE ${ARGN} rankscope_test_support Catch2::Catch2WithMain)
  add_dependencies(unit_tests test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 LABELS unit ENVIRONMENT RANKSCOPE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_property(TEST ${name} APPEND PROPERTY
    ENVIRONMENT LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/leaks.supp)
endfunction()

# Adds each folder directly below the current one that has a CMakeLists.txt.
function(rankscope_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
