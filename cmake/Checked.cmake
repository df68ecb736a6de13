# The build of scripts/build-checked. It is unoptimised, but for the libraries in which tests spend their time.
set(parsers store format_input format_chrome format_hpctoolkit format_mpe format_paje)
foreach(name IN LISTS parsers ITEMS model import query)
  target_compile_options(rankscope_${name} PRIVATE -O1)
endforeach()

# Coverage guides the fuzzers, which so need no build of their own.
foreach(name IN LISTS parsers ITEMS common engine net query)
  target_compile_options(rankscope_${name} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
