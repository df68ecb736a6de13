rankscope_test(fit rankscope_fit)
