# The build of scripts/build-checked. Optimising instrumented code takes longer than the tests gain from it,
# but for the clock solver and the parsers, which the fuzzers run. Coverage guides those, so that they need no
# build of their own.
set(parsers store format_input format_chrome format_hpctoolkit format_mpe format_paje format_database
  format_nsight format_rocprof format_perfetto format_wire format_xplane format_paraver)
foreach(name IN LISTS parsers ITEMS clocks model)
  target_compile_options(rankscope_${name} PRIVATE -O1)
endforeach()
foreach(name IN LISTS parsers ITEMS analysis common dependencies diagnose engine gpu net query)
  target_compile_options(rankscope_${name} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
# RapidJSON 1.1 adds to a null pointer whenever it starts a buffer.
foreach(name IN ITEMS common launched)
  target_compile_options(rankscope_${name} PRIVATE -fno-sanitize=pointer-overflow)
endforeach()
