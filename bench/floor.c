/* floor INPUT OUTPUT: only starts Lua and copies a file, which is the least that the command could cost. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  luaL_openlibs(luaL_newstate());
  FILE *input = fopen(argv[1], "rb"), *output = fopen(argv[2], "wb");
  if (!input || !output) return 1;
  char buffer[BUFSIZ];
  for (size_t count; (count = fread(buffer, 1, sizeof buffer, input)) > 0;) fwrite(buffer, 1, count, output);
  return 0;
}
