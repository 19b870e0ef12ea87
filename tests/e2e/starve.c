/* Fails every allocation of lbdrift and cJSON in turn, within one run: at each, the process forks,
 * the child gets NULL, and the parent records how the child ended and goes on with its memory. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *starved_malloc(size_t size) __asm__("__wrap_malloc");
void *starved_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *starved_realloc(void *block, size_t size) __asm__("__wrap_realloc");
int paused_clock(clockid_t clock, struct timespec *time) __asm__("clock_gettime");

enum { SECOND = 1000000000 };
static _Atomic long long spent_on_children;

static long long nanoseconds(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (long long)now.tv_sec * SECOND + now.tv_nsec;
}

/* Replaces the C library's, also for libcurl and libev, so that no deadline passes in the forks. */
int paused_clock(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_RAW)
        return (int)syscall(SYS_clock_gettime, clock, time);
    long long now = nanoseconds() - spent_on_children;
    *time = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}

static bool this_one_fails(void)
{
    static bool is_child;
    if (is_child)
        return false;
    int saved_errno = errno, status;
    long long began = nanoseconds();
    pid_t child = fork();
    if (child < 0)
        abort();
    if (child == 0) {
        is_child = true;
        errno = ENOMEM;
        return true;
    }
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            abort();
    }
    fprintf(stderr, "starved: exit %d\n",
            WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    spent_on_children += nanoseconds() - began;
    errno = saved_errno;
    return false;
}

void *starved_malloc(size_t size)
{
    return this_one_fails() ? NULL : real_malloc(size);
}

void *starved_calloc(size_t count, size_t size)
{
    return this_one_fails() ? NULL : real_calloc(count, size);
}

void *starved_realloc(void *block, size_t size)
{
    return this_one_fails() ? NULL : real_realloc(block, size);
}
