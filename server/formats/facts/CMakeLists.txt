find_package(nlohmann_json REQUIRED)
rankscope_library(format_facts USES rankscope_model PRIVATE nlohmann_json::nlohmann_json)
