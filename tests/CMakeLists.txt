find_package(Catch2 2 REQUIRED)
rankscope_add_folders()
