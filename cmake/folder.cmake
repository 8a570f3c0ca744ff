# Embeds FILE as the NUL-terminated array NAME_EXT (commit.lua becomes commit_lua), which a
# source gets by including "FOLDER/NAME.EXT.h".
function(tillmark_embed target file header)
  set(output ${PROJECT_BINARY_DIR}/generated/${header})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -P
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${output})
endfunction()

# Makes the library tillmark_NAME of a folder's sources and embedded files, linked to the rest
# of the arguments: other folders by name, or outside libraries.
function(tillmark_folder name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  list(TRANSFORM ARGN REPLACE "^([a-z][a-z]+)$" "tillmark_\\1" OUTPUT_VARIABLE libraries)
  if(NOT sources)
    add_library(tillmark_${name} INTERFACE)
    target_link_libraries(tillmark_${name} INTERFACE ${libraries})
    return()
  endif()
  add_library(tillmark_${name} STATIC ${sources})
  target_link_libraries(tillmark_${name} PUBLIC ${libraries})

  set(patterns *.lua *.sql *.html *.css *.js *.json)
  list(TRANSFORM patterns PREPEND ${folder}/)
  file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
  foreach(file IN LISTS embedded)
    tillmark_embed(tillmark_${name} ${PROJECT_SOURCE_DIR}/${file} ${file}.h)
  endforeach()
endfunction()

# Adds a folder of commands to a library, and writes the table that lists them.
function(tillmark_commands name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  target_sources(tillmark_${name} PRIVATE ${sources})
  set(declarations "")
  set(entries "")
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    string(APPEND declarations "extern const Command ${stem}_commands[];\n")
    string(APPEND entries "${stem}_commands, ")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/cli/command_table.h CONTENT
       "${declarations}static const Command *const COMMAND_TABLE[] = {${entries}NULL};\n")
endfunction()
