pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
find_package(nlohmann_json REQUIRED)
find_path(RAPIDJSON_HEADERS rapidjson/writer.h REQUIRED)
rankscope_library(common USES rankscope_proto fmt::fmt Threads::Threads
  PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::ZSTD)
target_include_directories(rankscope_common SYSTEM PRIVATE ${RAPIDJSON_HEADERS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RANKSCOPE_VERSION="${PROJECT_VERSION}")
