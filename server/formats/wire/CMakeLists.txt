pkg_check_modules(PROTOBUF_LITE REQUIRED IMPORTED_TARGET protobuf-lite)
rankscope_library(format_wire USES PkgConfig::PROTOBUF_LITE PRIVATE rankscope_common)
