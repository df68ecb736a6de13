find_package(OpenSSL REQUIRED)
rankscope_library(report USES rankscope_picture PRIVATE Boost::headers OpenSSL::Crypto)
