find_package(nlohmann_json REQUIRED)
rankscope_library(format_rocprof USES rankscope_model
  PRIVATE nlohmann_json::nlohmann_json rankscope_format_database)
