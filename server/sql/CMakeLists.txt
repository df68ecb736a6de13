find_package(SQLite3 REQUIRED)
rankscope_library(sql USES rankscope_query rankscope_import PRIVATE rankscope_sqlite SQLite::SQLite3)
