add_executable(otf2-empty-read EXCLUDE_FROM_ALL otf2_empty_read.cpp)
target_link_libraries(otf2-empty-read PRIVATE Otf2::Otf2)
