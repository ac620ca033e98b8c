/* measure RUNS PROGRAM [ARGUMENT]...: prints the least CPU seconds, wall seconds and peak kilobytes of several runs, or
 * nothing if one fails. Once a second has been spent, it starts no further run. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for wait4. */
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now(void) {
  struct timespec time = {0};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds(struct timeval time) { return (double)time.tv_sec + 1e-6 * (double)time.tv_usec; }

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, 1, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&quiet, 1, 2);
  double cpu = INFINITY, wall = INFINITY, peak = INFINITY, first = now();
  for (long runs = strtol(argv[1], NULL, 10); runs > 0 && now() - first < 1; runs--) {
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    double start = now();
    if (posix_spawnp(&child, argv[2], &quiet, NULL, argv + 2, environ)) return 1;
    if (wait4(child, &status, 0, &usage) < 0 || status) return 1;
    wall = fmin(wall, now() - start);
    cpu = fmin(cpu, seconds(usage.ru_utime) + seconds(usage.ru_stime));
    peak = fmin(peak, (double)usage.ru_maxrss);
  }
  printf("%.6f %.6f %.0f\n", cpu, wall, peak);
  return 0;
}
