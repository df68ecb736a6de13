find_package(CLI11 REQUIRED)
rankscope_library(cli USES rankscope_picture rankscope_relay PRIVATE rankscope_keeper rankscope_report CLI11::CLI11)

add_executable(rankscope main.cpp)
target_link_libraries(rankscope PRIVATE rankscope_cli)
