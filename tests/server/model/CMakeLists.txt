rankscope_test(model rankscope_model)
