find_package(Protobuf REQUIRED)
pkg_check_modules(PROTOBUF_LITE REQUIRED IMPORTED_TARGET protobuf-lite)

file(GLOB definitions CONFIGURE_DEPENDS *.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
foreach(definition IN LISTS definitions)
  get_filename_component(name ${definition} NAME_WE)
  add_custom_command(
    OUTPUT ${generated}/proto/${name}.pb.cc ${generated}/proto/${name}.pb.h
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated} ${definition}
    DEPENDS ${definition} ${definitions})
  list(APPEND sources ${generated}/proto/${name}.pb.cc)
endforeach()

add_library(rankscope_proto STATIC ${sources})
set_target_properties(rankscope_proto PROPERTIES UNITY_BUILD OFF)
target_compile_options(rankscope_proto PRIVATE -w)
target_include_directories(rankscope_proto SYSTEM PUBLIC ${generated})
target_link_libraries(rankscope_proto PUBLIC PkgConfig::PROTOBUF_LITE)
