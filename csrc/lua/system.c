/* What the command needs of the operating system and Lua's library lacks. */
#include <dirent.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lua/module.h"
#include "support/file.h"

const char *check_path(lua_State *L, int index) {
  size_t length = 0;
  const char *path = luaL_checklstring(L, index, &length);
  luaL_argcheck(L, strlen(path) == length, index, "a path cannot hold a zero byte");
  return path;
}

int save_bytes(lua_State *L, const char *path, const void *bytes, size_t size) {
  int error = write_file(path, bytes, size);
  if (error) script_error(L, "cannot write %s: %s", strcmp(path, "-") == 0 ? "standard output" : path, strerror(error));
  lua_pushinteger(L, (lua_Integer)size);
  return 1;
}

/* write_file(path, bytes): atomically. Returns the size. */
static int core_write_file(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 2, &size);
  return save_bytes(L, check_path(L, 1), bytes, size);
}

/* stat(path, [keep_link]): "file", "folder", "link" or "other", the size, and a key that only this file has; or nil.
 */
static int core_stat(lua_State *L) {
  struct stat info;
  const char *path = check_path(L, 1);
  if (lua_toboolean(L, 2) ? lstat(path, &info) : stat(path, &info)) return 0;
  if (S_ISREG(info.st_mode)) lua_pushliteral(L, "file");
  else if (S_ISDIR(info.st_mode)) lua_pushliteral(L, "folder");
  else lua_pushstring(L, S_ISLNK(info.st_mode) ? "link" : "other");
  lua_pushinteger(L, (lua_Integer)info.st_size);
  const uint64_t identity[] = {info.st_dev, info.st_ino};
  lua_pushlstring(L, (const char *)identity, sizeof identity);
  return 3;
}

static int visit_entries(lua_State *L) {
  DIR *folder = lua_touserdata(L, 1);
  for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    lua_pushvalue(L, 2);
    lua_pushstring(L, entry->d_name);
    lua_call(L, 1, 0);
  }
  return 0;
}

/* visit_folder(path, visit): calls visit(name) for what is in it, in no order. */
static int core_visit_folder(lua_State *L) {
  const char *path = check_path(L, 1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  DIR *folder = opendir(path);
  if (!folder) script_error(L, "%s: %s", path, strerror(errno));
  lua_pushcfunction(L, visit_entries);
  lua_pushlightuserdata(L, folder);
  lua_pushvalue(L, 2);
  int status = lua_pcall(L, 2, 0, 0);
  closedir(folder);
  return status == LUA_OK ? 0 : lua_error(L);
}

/* make_folder(path): its parent must exist. */
static int core_make_folder(lua_State *L) {
  const char *path = check_path(L, 1);
  if (mkdir(path, 0777) && errno != EEXIST) script_error(L, "cannot make the folder %s: %s", path, strerror(errno));
  return 0;
}

/* is_terminal(descriptor) */
static int core_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty((int)luaL_checkinteger(L, 1)));
  return 1;
}

static void push_clock(lua_State *L, clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  lua_pushnumber(L, (double)now.tv_sec + 1e-9 * (double)now.tv_nsec);
}

/* usage(): this thread's CPU seconds, wall seconds, then the process's user and system seconds, peak kB and faults. */
static int core_usage(lua_State *L) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage);
  push_clock(L, CLOCK_THREAD_CPUTIME_ID);
  push_clock(L, CLOCK_MONOTONIC);
  lua_pushnumber(L, (double)usage.ru_utime.tv_sec + 1e-6 * (double)usage.ru_utime.tv_usec);
  lua_pushnumber(L, (double)usage.ru_stime.tv_sec + 1e-6 * (double)usage.ru_stime.tv_usec);
  lua_pushinteger(L, usage.ru_maxrss);
  lua_pushinteger(L, usage.ru_minflt + usage.ru_majflt);
  return 6;
}

static const luaL_Reg internals[] = {
    {"is_terminal", core_is_terminal},
    {"make_folder", core_make_folder},
    {"stat", core_stat},
    {"usage", core_usage},
    {"visit_folder", core_visit_folder},
    {"write_file", core_write_file},
    {0},
};

const Binding system_binding = {.internals = internals};
