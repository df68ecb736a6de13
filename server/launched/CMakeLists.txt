rankscope_library(launched USES rankscope_query)
    target_include_directories(rankscope_launched SYSTEM PRIVATE ${RAPIDJSON_HEADERS})
