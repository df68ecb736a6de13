if(TARGET rankscope_synth)
  rankscope_test(synth rankscope_synth rankscope_test_serving)
endif()
