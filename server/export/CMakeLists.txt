rankscope_library(export USES rankscope_derive PRIVATE rankscope_format_otf2)

# The folder that looks for libotf2 is read after this one.
set(has_otf2 $<TARGET_EXISTS:Otf2::Otf2>)
target_sources(rankscope_export PRIVATE
  $<${has_otf2}:otf2/archive.cpp> $<${has_otf2}:otf2/side_events.cpp> $<$<NOT:${has_otf2}>:otf2/absent.cpp>)
