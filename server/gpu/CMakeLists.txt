find_package(nlohmann_json REQUIRED)
rankscope_library(gpu USES rankscope_analysis PRIVATE nlohmann_json::nlohmann_json)
