rankscope_library(launched USES rankscope_query PRIVATE Boost::headers)
target_include_directories(rankscope_launched SYSTEM PRIVATE ${RAPIDJSON_HEADERS})
