if(TARGET Otf2::Otf2)
  rankscope_test(format_otf2 rankscope_format_otf2 rankscope_test_serving)
  # libotf2 has no frame pointers, so only the slow unwinder finds the functions that tests/leaks.supp names.
  set_property(TEST format_otf2 APPEND PROPERTY
    ENVIRONMENT ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=6)
endif()
