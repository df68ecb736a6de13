find_package(OpenSSL 3 REQUIRED)
rankscope_library(net USES rankscope_common PRIVATE Boost::headers OpenSSL::SSL)
# Beast only frames messages; optimising it further costs build time and gains nothing.
set_source_files_properties(web.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_UNITY_BUILD_INCLUSION ON)
