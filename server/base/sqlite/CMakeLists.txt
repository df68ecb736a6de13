find_package(SQLite3 3.36 REQUIRED)
rankscope_library(sqlite USES rankscope_common PRIVATE SQLite::SQLite3)
