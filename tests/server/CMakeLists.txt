rankscope_add_folders()
