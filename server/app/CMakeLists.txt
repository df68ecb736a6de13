find_package(CLI11 REQUIRED)
rankscope_library(app USES rankscope_engine rankscope_net PRIVATE CLI11::CLI11 rankscope_keeper rankscope_reporter rankscope_viewer_files)
# CLI11 is slow to optimise fully. Without any optimisation, the linker would give the whole server this file's
# copies of the members of std::string.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
add_executable(rankscope-server main.cpp)
target_link_libraries(rankscope-server PRIVATE rankscope_app)
if(NOT RANKSCOPE_SANITIZE)  # A sanitizer has an operator new of its own.
  target_sources(rankscope-server PRIVATE allocator/huge_pages.cpp)
endif()
