# The benchmark's loader, floor and checker, in one program. Like tillmark, it runs on mimalloc.
file(GLOB bench_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/tool/*.c)
add_executable(bench_tool ${bench_sources})
target_link_libraries(bench_tool PRIVATE tillmark_store)
if(NOT TILLMARK_SANITIZE)
  target_link_libraries(bench_tool PRIVATE -Wl,--no-as-needed ${MIMALLOC_LIBRARY})
endif()
