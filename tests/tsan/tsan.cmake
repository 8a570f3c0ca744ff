# Shows ThreadSanitizer the locks of libraries that were built without it.
add_library(tsan_bridge OBJECT ${CMAKE_CURRENT_LIST_DIR}/c11_threads.c
                               ${CMAKE_CURRENT_LIST_DIR}/glib_order.c)
target_link_libraries(tsan_bridge PRIVATE PkgConfig::glib)
if(TILLMARK_SANITIZE STREQUAL thread)
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/glib_order.c wrapped REGEX "^WRAP")
  string(REGEX MATCHALL "g_[a-z_]+" wrapped "${wrapped}")
  list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
  target_link_libraries(tillmark PRIVATE tsan_bridge ${wrapped})
endif()
