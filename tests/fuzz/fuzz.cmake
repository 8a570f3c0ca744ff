# Each folder of corpus/ has a target of the same name. For ./dev fuzz it is linked to
# libFuzzer; otherwise to replay.c, and its corpus is a test.
foreach(name batches messages bodies files values)
  add_executable(fuzz_${name} ${CMAKE_CURRENT_LIST_DIR}/${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE tillmark_consumer tillmark_import)
  if(TILLMARK_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/replay.c)
    file(GLOB corpus CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/corpus/${name}/*)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${corpus})
  endif()
endforeach()
target_sources(fuzz_messages PRIVATE ${CMAKE_CURRENT_LIST_DIR}/books.c
                                     ${CMAKE_CURRENT_LIST_DIR}/stock.c)
target_link_libraries(fuzz_messages PRIVATE tillmark_console tillmark_corrector)
