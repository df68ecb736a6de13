cmake_minimum_required(VERSION 3.22)
set(CMAKE_POLICY_DEFAULT_CMP0167 OLD)  # Not every Boost has a CMake package; conda's headers have none.
project(rankscope VERSION 0.1.0 LANGUAGES C CXX)

option(RANKSCOPE_SERVER "Build the server, which needs MPI" ON)
option(RANKSCOPE_TESTS "Build the tests" ON)
option(RANKSCOPE_WERROR "Treat warnings as errors" OFF)
set(RANKSCOPE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # Without it <fmt/core.h> lacks fmt::format.
endif()

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(client)
if(RANKSCOPE_SERVER)
  add_subdirectory(server)
else()
  add_subdirectory(server/net)  # The client offers remote servers on a local port with it.
endif()
if(TARGET Otf2::Otf2)
  add_subdirectory(scripts/benchmarks)
endif()
add_subdirectory(packaging)
if(CMAKE_BUILD_TYPE STREQUAL "Checked")
  include(cmake/Checked.cmake)
endif()
if(RANKSCOPE_TESTS AND RANKSCOPE_SERVER)
  enable_testing()
  add_subdirectory(tests)
endif()
