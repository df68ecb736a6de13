find_package(CLI11 REQUIRED)
rankscope_library(app USES rankscope_engine rankscope_net PRIVATE CLI11::CLI11 rankscope_reporter rankscope_viewer_files)
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 is slow to optimise.
add_executable(rankscope-server main.cpp)
target_link_libraries(rankscope-server PRIVATE rankscope_app)
