rankscope_test(sql rankscope_test_serving rankscope_sqlite)
target_sources(test_sql PRIVATE ../query/random_run.cpp)
