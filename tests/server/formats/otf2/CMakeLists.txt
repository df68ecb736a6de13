if(TARGET Otf2::Otf2)
  rankscope_test(format_otf2 rankscope_format_otf2 rankscope_test_serving)
endif()
