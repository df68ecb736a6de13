find_package(EXPAT REQUIRED)
rankscope_library(format_hpctoolkit USES rankscope_model PRIVATE EXPAT::EXPAT)
