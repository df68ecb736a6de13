if(NOT TARGET Otf2::Otf2)
  return()
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
rankscope_library(synth USES rankscope_common PRIVATE rankscope_format_otf2 nlohmann_json::nlohmann_json)

add_executable(rankscope-synth main.cpp)
target_link_libraries(rankscope-synth PRIVATE rankscope_synth CLI11::CLI11)
