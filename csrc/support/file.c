#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE. */
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, READ_STEP = 64 << 10, SUFFIX_SIZE = 48 };

typedef struct Reading {
  int fd, error;
  Text *out;
} Reading;

static int read_all(int fd, Text *out) {
  struct stat info;
  if (fstat(fd, &info)) return errno;
  if (info.st_size > MAX_FILE_SIZE) return EFBIG;
  text_reserve(out, (size_t)info.st_size + 1);
  while (out->length <= MAX_FILE_SIZE) {
    if (out->length + 1 >= out->capacity) text_reserve(out, READ_STEP);
    ssize_t count = read(fd, out->chars + out->length, MIN(out->capacity - 1, MAX_FILE_SIZE + 1) - out->length);
    if (count == 0) return 0;
    if (count > 0) out->length += (size_t)count;
    else if (errno != EINTR) return errno;
  }
  return EFBIG;
}

static void run_reading(void *argument) {
  Reading *reading = argument;
  reading->error = read_all(reading->fd, reading->out);
}

int read_file(const char *path, Text *out) {
  bool standard = strcmp(path, "-") == 0;
  Reading reading = {standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC), ENOMEM, out};
  if (reading.fd < 0) return errno;
  protect(out->arena->errors, run_reading, &reading);
  if (!standard) close(reading.fd);
  return reading.error;
}

typedef struct Output {
  const char *bytes;
  size_t size;
  char path[PATH_MAX];
  bool exists;
  struct stat old;
} Output;

static int write_all(int fd, const Output *output) {
  for (size_t done = 0; done < output->size;) {
    ssize_t count = write(fd, output->bytes + done, output->size - done);
    if (count >= 0) done += (size_t)count;
    else if (errno != EINTR) return errno;
  }
  return 0;
}

static int close_after(int fd, int error) { return close(fd) && !error ? errno : error; }

/* Up to and including the last slash. */
static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Links such as /dev/stdout stand for an open file, which may have no name at all. */
static bool names_descriptor(const char *path) {
  return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
}

/* Moves `path` to the end of its chain of symbolic links, which need not exist. */
static int follow_links(Output *output) {
  for (int links = 0; links < MAX_LINKS; links++) {
    output->exists = lstat(output->path, &output->old) == 0;
    if (!output->exists) return errno == ENOENT ? 0 : errno;
    if (!S_ISLNK(output->old.st_mode) || names_descriptor(output->path)) return 0;
    char target[PATH_MAX];
    ssize_t length = readlink(output->path, target, sizeof target);
    if (length <= 0) return errno;
    size_t kept = target[0] == '/' ? 0 : folder_length(output->path);
    if (kept + (size_t)length >= PATH_MAX) return ENAMETOOLONG;
    memcpy(output->path + kept, target, (size_t)length);
    output->path[kept + (size_t)length] = '\0';
  }
  return ELOOP;
}

/* As far as the user may: only root can give a file away, and only a member can give it to a group. */
static bool copy_rights(int fd, const struct stat *old) {
  bool owned = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
  return fchmod(fd, old->st_mode & 0777) == 0 && owned;
}

static int fill(int fd, const Output *output) {
  if (output->exists) copy_rights(fd, &output->old);
  return write_all(fd, output);
}

/* Writes the output's folder and a dot to `path`, and returns their end. */
static char *hidden_beside(const Output *output, char *path) {
  size_t folder = folder_length(output->path);
  memcpy(path, output->path, folder);
  memcpy(path + folder, ".", 2);
  return path + folder + 1;
}

/* A complete copy with no name yet, which not even SIGKILL can leave behind; or -1 where the system has none. */
static int open_unnamed(const Output *output) {
#ifdef O_TMPFILE
  char folder[PATH_MAX + 2];
  hidden_beside(output, folder);
  return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#else
  (void)output;
  return -1;
#endif
}

static bool give_name(int unnamed, const char *path) {
  if (unnamed < 0) return false;
#ifdef AT_EMPTY_PATH
  if (linkat(unnamed, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0) return true; /* Before Linux 6.10, only for root. */
#endif
  char source[32];
  snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
  return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* No system call links over an existing name, so SIGKILL between these two leaves the temporary one. That depends on
 * the output's alone, so the next write clears it away. It only ever names a whole file, so rival writers do no harm.
 */
static bool link_and_rename(int unnamed, const Output *output) {
  char temporary[PATH_MAX + SUFFIX_SIZE];
  stpcpy(stpcpy(hidden_beside(output, temporary), output->path + folder_length(output->path)), ".spvopt-new");
  if (!give_name(unnamed, temporary) && (unlink(temporary) || !give_name(unnamed, temporary))) return false;
  if (rename(temporary, output->path) == 0) return true;
  unlink(temporary);
  return false;
}

static int write_and_rename(const Output *output) {
  char temporary[PATH_MAX + SUFFIX_SIZE];
  int fd = -1;
  for (unsigned attempt = 0; fd < 0; attempt++) {
    snprintf(temporary, sizeof temporary, "%.*s.spvopt-%ld-%u", (int)folder_length(output->path), output->path,
             (long)getpid(), attempt);
    fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno != EEXIST) return errno;
  }
  int error = close_after(fd, fill(fd, output));
  if (!error && rename(temporary, output->path)) error = errno;
  if (error) unlink(temporary);
  return error;
}

static int rename_into_place(int unnamed, const Output *output) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  int error = unnamed >= 0 && link_and_rename(unnamed, output) ? 0 : write_and_rename(output);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static int replace(const Output *output) {
  if (output->exists && access(output->path, W_OK)) return errno;
  int unnamed = open_unnamed(output);
  int error = unnamed >= 0 ? fill(unnamed, output) : 0;
  if (!error && (output->exists || !give_name(unnamed, output->path))) error = rename_into_place(unnamed, output);
  return unnamed >= 0 ? close_after(unnamed, error) : error;
}

int write_file(const char *path, const void *bytes, size_t size) {
  Output output;
  output.bytes = bytes;
  output.size = size;
  if (strcmp(path, "-") == 0) return fflush(stdout) ? errno : write_all(STDOUT_FILENO, &output);
  if (strlen(path) >= PATH_MAX) return ENAMETOOLONG;
  memcpy(output.path, path, strlen(path) + 1);
  int error = follow_links(&output);
  if (error) return error;
  if (!output.exists || S_ISREG(output.old.st_mode)) return replace(&output);
  int fd = open(output.path, O_WRONLY | O_APPEND | O_CLOEXEC);
  return fd < 0 ? errno : close_after(fd, write_all(fd, &output));
}
