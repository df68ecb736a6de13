# One program for all targets; scripts/fuzz runs it. Only the checked build has libFuzzer.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Checked" OR NOT TARGET rankscope_synth)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rankscope-fuzz ${sources}
  ../server/formats/hpctoolkit/database_writer.cpp ../server/formats/mpe/log_writers.cpp)
target_link_libraries(rankscope-fuzz PRIVATE rankscope_test_serving rankscope_net rankscope_synth)
target_link_options(rankscope-fuzz PRIVATE -fsanitize=fuzzer)

# This keeps the targets and their seeds working.
add_dependencies(unit_tests rankscope-fuzz)
add_test(NAME fuzz_seeds COMMAND rankscope-fuzz --check-seeds)
set_tests_properties(fuzz_seeds PROPERTIES TIMEOUT 600 LABELS unit)
