# Language level, warnings, and the tools that make builds quick.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Files compiled together read their headers once, and the readers' small functions inline across them.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile a folder's files together; OFF makes small edits quicker")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 reports these falsely inside std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)  # It takes a unit's files for headers.
endif()
if(RANKSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(RANKSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${RANKSCOPE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${RANKSCOPE_SANITIZE})
endif()

# Helpers are taken only from the compiler's own folder. The system's may not suit a conda or module toolchain.
get_filename_component(toolchain ${CMAKE_CXX_COMPILER} DIRECTORY)
find_program(CCACHE ccache PATHS ${toolchain} NO_DEFAULT_PATH DOC "The compiler cache, or OFF")
find_program(MOLD ld.mold PATHS ${toolchain} NO_DEFAULT_PATH DOC "The mold linker, or OFF")

if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts in different folders share results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

if(MOLD AND NOT CMAKE_LINKER_TYPE AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}" MATCHES "-fuse-ld|-flto")
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
  if(HAVE_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()
