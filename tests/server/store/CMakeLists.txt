rankscope_test(store rankscope_test_serving)
target_compile_definitions(test_store PRIVATE RANKSCOPE_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
