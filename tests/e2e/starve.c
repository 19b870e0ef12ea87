/* Fails every allocation of lbdrift and cJSON in turn, within one run: at each, the process forks,
 * the child gets NULL, and the parent records how the child ended and goes on with its memory. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *starved_malloc(size_t size) __asm__("__wrap_malloc");
void *starved_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *starved_realloc(void *block, size_t size) __asm__("__wrap_realloc");

static bool this_one_fails(void)
{
    static bool is_child;
    if (is_child)
        return false;
    int saved_errno = errno, status;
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
