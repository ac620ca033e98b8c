rockspec_format = "3.0"
package = "spvopt"
version = "0.1.0-1"
-- `make rock` writes the archive, puts in its path, and packs both into the rock.
source = { url = "file:///usr/local/src/spvopt-0.1.0.tar.gz" }
description = {
  summary = "A fast SPIR-V optimizer that is scripted in Lua",
  detailed = "Takes spirv-opt's flags, and exposes its IR, passes and peephole rules to Lua.",
  license = "MIT",
}
supported_platforms = { "unix" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "make",
  variables = {
    BUILD = "build/rock",
    CFLAGS = "$(CFLAGS)",
    LIBFLAG = "$(LIBFLAG)",
    LUA = "$(LUA)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    PREFIX = "$(PREFIX)",
    BINDIR = "$(BINDIR)",
    LUADIR = "$(LUADIR)",
    LIBDIR = "$(LIBDIR)",
  },
  copy_directories = { "docs" },
}
