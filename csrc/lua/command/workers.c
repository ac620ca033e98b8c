/* Maps a Lua function over a list of strings on several threads, each with an interpreter of its own. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lua/command/command.h"

enum { STACK_SIZE = 8 << 20, TICK_NANOSECONDS = 100 * 1000 * 1000, SECOND = 1000 * 1000 * 1000 };
enum { ARG_MODULE = 1, ARG_SHARED, ARG_JOBS, ARG_THREADS, ARG_ON_RESULT };

typedef struct Result {
  struct Result *next;
  size_t job, size;
  bool raised;
  char bytes[];
} Result;

/* The strings belong to the main interpreter, which keeps them until the threads have ended. */
typedef struct Pool {
  const char *module, *shared;
  size_t shared_size;
  const char **jobs;
  size_t job_count;

  pthread_mutex_t lock; /* Guards all below. */
  pthread_cond_t idle;
  size_t next_job, running;
  bool stopped, out_of_memory;
  Result *results, **results_end;
} Pool;

/* Arguments: the pool and the job. The worker returns its result, and whether the interpreter may serve another. */
static int do_job(lua_State *L) {
  const Pool *pool = lua_touserdata(L, 1);
  if (lua_getglobal(L, "require") == LUA_TNIL) open_command(L);
  push_entry(L, pool->module, "work");
  lua_pushlstring(L, pool->shared, pool->shared_size);
  lua_pushstring(L, lua_touserdata(L, 2));
  lua_call(L, 2, 2);
  return 2;
}

/* Returns NULL without memory. Closes the interpreter unless it can be used again. */
static Result *run_job(Pool *pool, size_t job, lua_State **state) {
  lua_State *L = *state ? *state : new_state();
  if (!L) return NULL;
  lua_pushcfunction(L, do_job);
  lua_pushlightuserdata(L, pool);
  lua_pushlightuserdata(L, (void *)pool->jobs[job]);
  bool raised = lua_pcall(L, 2, 2, 0) != LUA_OK;
  size_t size = 0;
  const char *bytes = lua_type(L, 1) == LUA_TSTRING ? lua_tolstring(L, 1, &size) : "";
  Result *result = malloc(sizeof *result + size);
  if (result) {
    *result = (Result){NULL, job, size, raised};
    memcpy(result->bytes, bytes, size);
  }
  *state = !raised && lua_toboolean(L, 2) ? L : NULL;
  if (*state) lua_settop(L, 0);
  else close_state(L);
  return result;
}

static void *work(void *argument) {
  Pool *pool = argument;
  lua_State *L = NULL;
  pthread_mutex_lock(&pool->lock);
  while (!pool->stopped && pool->next_job < pool->job_count) {
    size_t job = pool->next_job++;
    pthread_mutex_unlock(&pool->lock);
    Result *result = run_job(pool, job, &L);
    pthread_mutex_lock(&pool->lock);
    if (!result) pool->out_of_memory = true;
    if (!result || result->raised) pool->stopped = true;
    if (!result) break;
    *pool->results_end = result;
    pool->results_end = &result->next;
  }
  if (--pool->running == 0) pthread_cond_signal(&pool->idle);
  pthread_mutex_unlock(&pool->lock);
  if (L) close_state(L);
  return NULL;
}

/* Waits a moment for the threads to end, and takes what they have made meanwhile. Returns whether any still runs. */
static bool collect(Pool *pool, bool stop, Result **results) {
  struct timespec deadline = {0};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += (deadline.tv_nsec + TICK_NANOSECONDS) / SECOND;
  deadline.tv_nsec = (deadline.tv_nsec + TICK_NANOSECONDS) % SECOND;
  pthread_mutex_lock(&pool->lock);
  if (stop) pool->stopped = true;
  while (pool->running && pthread_cond_timedwait(&pool->idle, &pool->lock, &deadline) == 0) continue;
  bool running = pool->running > 0;
  *results = pool->results;
  pool->results = NULL;
  pool->results_end = &pool->results;
  pthread_mutex_unlock(&pool->lock);
  return running;
}

static int deliver(lua_State *L) {
  const Result *result = lua_touserdata(L, 2);
  lua_pop(L, 1);
  lua_pushlstring(L, result->bytes, result->size);
  if (result->raised) return lua_error(L);
  lua_pushinteger(L, (lua_Integer)result->job + 1);
  lua_call(L, 2, 0);
  return 0;
}

/* Frees the results, and passes them on until one raises. That error then stays on the stack. */
static bool deliver_all(lua_State *L, Result *results, bool failed) {
  for (Result *next; results; results = next) {
    next = results->next;
    if (!failed) {
      lua_pushcfunction(L, deliver);
      lua_pushvalue(L, ARG_ON_RESULT);
      lua_pushlightuserdata(L, results);
      failed = lua_pcall(L, 2, 0, 0) != LUA_OK;
    }
    free(results);
  }
  return failed;
}

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

static bool interrupted(void) {
  sigset_t pending;
  sigpending(&pending);
  for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
    if (sigismember(&pending, stop_signals[i])) return true;
  return false;
}

/* Holds back the signals that would end the process, so that one does not catch a thread replacing a file. */
static void hold_signals(sigset_t *before) {
  sigset_t held;
  sigemptyset(&held);
  for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
    struct sigaction action;
    if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
      sigaddset(&held, stop_signals[i]);
  }
  pthread_sigmask(SIG_BLOCK, &held, before);
}

static lua_Integer core_count(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

static size_t start_threads(Pool *pool, pthread_t *threads, size_t wanted) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_mutex_lock(&pool->lock);
  while (pool->running < wanted && pthread_create(&threads[pool->running], &attributes, work, pool) == 0)
    pool->running++;
  size_t started = pool->running;
  pthread_mutex_unlock(&pool->lock);
  pthread_attr_destroy(&attributes);
  return started;
}

/* Returns whether an error is on the stack. */
static bool supervise(lua_State *L, Pool *pool, const sigset_t *usual_signals) {
  bool failed = false;
  for (bool running = true; running;) {
    Result *results = NULL;
    bool ending = interrupted();
    running = collect(pool, failed || ending, &results);
    failed = deliver_all(L, results, failed);
    if (ending) pthread_sigmask(SIG_SETMASK, usual_signals, NULL);
  }
  return failed;
}

/* map(module, shared, jobs, threads, on_result): calls require(module).work(shared, job) for each job in turn, and
 * on_result(result, index) on this thread. An error in either ends it all. With no number, every core works. */
static int workers_map(lua_State *L) {
  Pool pool = {.module = luaL_checkstring(L, ARG_MODULE), .results_end = &pool.results};
  pool.shared = luaL_checklstring(L, ARG_SHARED, &pool.shared_size);
  luaL_checktype(L, ARG_JOBS, LUA_TTABLE);
  luaL_checktype(L, ARG_ON_RESULT, LUA_TFUNCTION);
  pool.job_count = lua_rawlen(L, ARG_JOBS);
  lua_Integer asked = luaL_optinteger(L, ARG_THREADS, core_count());
  size_t wanted = MIN((size_t)MAX(asked, 1), pool.job_count);
  pthread_t *threads = lua_newuserdatauv(L, wanted * sizeof *threads, 0);
  pool.jobs = lua_newuserdatauv(L, pool.job_count * sizeof *pool.jobs, 0);
  for (size_t i = 0; i < pool.job_count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, ARG_JOBS, (lua_Integer)i + 1) == LUA_TSTRING, ARG_JOBS, "a job is a string");
    pool.jobs[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }

  sigset_t usual_signals;
  hold_signals(&usual_signals);
  pthread_mutex_init(&pool.lock, NULL);
  pthread_cond_init(&pool.idle, NULL);
  size_t started = start_threads(&pool, threads, wanted);
  bool failed = supervise(L, &pool, &usual_signals);
  for (size_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
  pthread_cond_destroy(&pool.idle);
  pthread_mutex_destroy(&pool.lock);
  pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);

  if (failed) return lua_error(L);
  if (pool.out_of_memory || (wanted && !started)) script_error(L, "out of memory");
  return 0;
}

int open_workers(lua_State *L) {
  lua_pushcfunction(L, workers_map);
  return 1;
}
