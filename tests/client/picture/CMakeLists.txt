rankscope_test(picture rankscope_picture)
set_property(TEST picture APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp)
