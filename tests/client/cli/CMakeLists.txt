rankscope_test(cli rankscope_cli)
