# Compiles GLSL and optimizes it through a pipeline script. A shader is rebuilt when its source, the script or any
# module that the script requires changes.
#
#     cmake -G Ninja -S examples/cmake -B build/cmake -DSPVOPT=$PWD/build/spvopt && ninja -C build/cmake
cmake_minimum_required(VERSION 3.20)
project(shaders NONE)

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
find_program(SPVOPT spvopt REQUIRED)

function(add_shader name)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
  set(plain "${CMAKE_CURRENT_BINARY_DIR}/${name}.plain.spv")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.spv")
  add_custom_command(
    OUTPUT "${plain}"
    COMMAND "${GLSLANG}" -V --quiet "${source}" -o "${plain}"
    DEPENDS "${source}"
    VERBATIM)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${SPVOPT}" "${CMAKE_CURRENT_SOURCE_DIR}/pipeline.lua" "${plain}" -o "${output}" "--depfile=${output}.d"
    DEPENDS "${plain}" "${SPVOPT}"
    DEPFILE "${output}.d"
    VERBATIM)
  add_custom_target("shader-${name}" ALL DEPENDS "${output}")
endfunction()

add_shader(blur.comp)
