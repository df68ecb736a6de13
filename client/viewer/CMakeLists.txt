# The viewer's files, as a library for the server and for the client's local port.

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/dist/index.html)
  # A source archive ships the bundle, so that clusters need no Node.js.
  set(bundle ${CMAKE_CURRENT_SOURCE_DIR}/dist)
else()
  # npm works on a copy, which keeps the source tree clean.
  find_program(NPM npm REQUIRED)
  find_program(PROTOC protoc REQUIRED)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/npm)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/dist)
  file(MAKE_DIRECTORY ${copy})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
  file(GLOB protocol CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/*.proto)
  set(headers ${PROJECT_SOURCE_DIR}/common/tables.h ${PROJECT_SOURCE_DIR}/client/picture/shared_colors.h)

  add_custom_command(
    OUTPUT ${copy}/installed
    COMMAND ${CMAKE_COMMAND} -E copy package.json package-lock.json ${copy}
    COMMAND ${CMAKE_COMMAND} -E chdir ${copy}
            ${NPM} ci --prefer-offline --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch ${copy}/installed
    DEPENDS package.json package-lock.json
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Installing the viewer's packages"
    VERBATIM)
  add_custom_command(
    OUTPUT ${bundle}/viewer.js
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${copy}/src ${copy}/static
    COMMAND ${CMAKE_COMMAND} -E copy_directory src ${copy}/src
    COMMAND ${CMAKE_COMMAND} -E copy_directory static ${copy}/static
    COMMAND ${CMAKE_COMMAND} -E copy build.js generate.js tsconfig.json ${copy}
    COMMAND ${CMAKE_COMMAND} -E chdir ${copy}
            ${CMAKE_COMMAND} -E env RANKSCOPE_ROOT=${PROJECT_SOURCE_DIR} PROTOC=${PROTOC}
            ${NPM} run --silent build -- ${bundle}
    DEPENDS ${copy}/installed ${sources} ${protocol} ${headers} build.js generate.js tsconfig.json
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Bundling the viewer"
    VERBATIM)
endif()

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/files.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${bundle} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${bundle}/viewer.js embed.cmake
  COMMENT "Embedding the viewer"
  VERBATIM)
add_library(rankscope_viewer_files STATIC ${embedded})
target_include_directories(rankscope_viewer_files PUBLIC ${PROJECT_SOURCE_DIR})
