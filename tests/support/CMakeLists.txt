find_package(ZLIB REQUIRED)
rankscope_library(test_support USES rankscope_common PRIVATE ZLIB::ZLIB)
