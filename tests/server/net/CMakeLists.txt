find_package(OpenSSL 3 REQUIRED)
rankscope_test(net rankscope_net OpenSSL::SSL)
