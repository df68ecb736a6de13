find_package(OpenSSL REQUIRED)
find_package(nlohmann_json REQUIRED)
rankscope_library(client USES rankscope_common PRIVATE Boost::headers OpenSSL::SSL nlohmann_json::nlohmann_json)
