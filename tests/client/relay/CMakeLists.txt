rankscope_test(relay rankscope_relay)
