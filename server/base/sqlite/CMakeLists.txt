find_package(SQLite3 3.38 REQUIRED)  # The first that has `->>`, and that says where a mistake lies.
rankscope_library(sqlite USES rankscope_common PRIVATE SQLite::SQLite3)
