#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net/loop_internal.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

enum { MOST_OUTPUT_BYTES = 1 << 20 };

struct process {
    struct arena *arena;
    struct ev_loop *events;
    const char *name;
    pid_t kill_target; /* the pid or negated group for kill(); 0 when not running */
    int pipe;
    ev_io reader;
    ev_child reaper;
    struct timer *deadline;
    double timeout;
    struct buffer output;
    struct error err;
    process_done_fn *done;
    void *user;
};

static void stop(struct process *process)
{
    if (process->kill_target)
        kill(process->kill_target, SIGKILL);
    ev_io_stop(process->events, &process->reader);
    ev_child_stop(process->events, &process->reaper);
    timer_free(process->deadline);
    if (process->pipe >= 0)
        close(process->pipe);
}

void process_cancel(struct process *process)
{
    if (!process)
        return;
    stop(process);
    buffer_free(&process->output);
    arena_free(process->arena);
}

static void finish(struct process *process)
{
    stop(process);
    buffer_add(&process->output, "");
    if (process->err.kind)
        process->done(process->user, NULL, &process->err);
    else
        process->done(process->user, process->output.bytes, NULL);
    buffer_free(&process->output);
    arena_free(process->arena);
}

static bool read_output(struct process *process)
{
    char chunk[4096];
    ssize_t length;
    while ((length = read(process->pipe, chunk, sizeof chunk)) > 0) {
        if (process->output.length + (size_t)length > MOST_OUTPUT_BYTES)
            return error_set(&process->err, ERROR_TOO_LARGE, "%s wrote more than %d MiB",
                             process->name, MOST_OUTPUT_BYTES >> 20);
        buffer_append(&process->output, chunk, (size_t)length);
    }
    if (length == 0)
        ev_io_stop(process->events, &process->reader);
    return true;
}

static void on_output(struct ev_loop *events, ev_io *watcher, int kinds)
{
    (void)events, (void)kinds;
    if (!read_output(watcher->data))
        finish(watcher->data);
}

/* This does not wait for the pipe to close, because a browser opened by a login may keep it open
 * for hours. */
static void on_child_exit(struct ev_loop *events, ev_child *watcher, int kinds)
{
    (void)events, (void)kinds;
    struct process *process = watcher->data;
    int status = watcher->rstatus;
    process->kill_target = 0;
    if (WIFSIGNALED(status))
        error_set(&process->err, ERROR_UNAVAILABLE, "%s was ended by signal %d", process->name,
                  WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        error_set(&process->err, ERROR_UNAVAILABLE, "%s failed with exit code %d", process->name,
                  WEXITSTATUS(status));
    else
        read_output(process);
    finish(process);
}

static void on_deadline(void *user)
{
    struct process *process = user;
    if (!process->err.kind)
        error_set(&process->err, ERROR_UNAVAILABLE, "%s did not finish within %g s", process->name,
                  process->timeout);
    finish(process);
}

static char **ending_in_null(struct arena *arena, struct strings list)
{
    char **array = arena_alloc(arena, (list.count + 1) * sizeof *array);
    for (unsigned i = 0; i < list.count; i++)
        array[i] = (char *)list.items[i];
    return array;
}

static char **merged_environment(struct arena *arena, struct pairs added)
{
    struct strings merged = {0};
    for (char **entry = environ; *entry; entry++)
        if (!pairs_get(added, arena_strndup(arena, *entry, strcspn(*entry, "="))))
            strings_add(arena, &merged, *entry);
    for (unsigned i = 0; i < added.count; i++)
        strings_add(arena, &merged,
                    arena_printf(arena, "%s=%s", added.items[i].key, added.items[i].value));
    return ending_in_null(arena, merged);
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* A separate process group lets us kill a wrapper script together with its children. At a terminal
 * the child stays in our group, so that it can prompt and Ctrl-C reaches it. */
static int spawn(pid_t *pid, char **words, char **environment, int output, bool own_group)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int flags =
        POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (own_group ? POSIX_SPAWN_SETPGROUP : 0);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* The pipe and libcurl's sockets lack close-on-exec, and POSIX has no call to close them all.
     */
#ifdef __APPLE__
    flags |= POSIX_SPAWN_CLOEXEC_DEFAULT;
    posix_spawn_file_actions_addinherit_np(&files, STDERR_FILENO);
#else
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
    posix_spawnattr_setflags(&attributes, (short)flags);

    int failure = posix_spawnp(pid, words[0], &files, &attributes, words, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Returns 0 or an errno. */
static int launch(struct process *process, struct strings words, struct pairs environment)
{
    int ends[2];
    if (words.count == 0)
        return ENOENT;
    if (pipe(ends) != 0)
        return errno;
    process->pipe = ends[0];
    fcntl(process->pipe, F_SETFL, O_NONBLOCK);

    pid_t pid;
    bool own_group = !has_terminal();
    int failure = spawn(&pid, ending_in_null(process->arena, words),
                        merged_environment(process->arena, environment), ends[1], own_group);
    close(ends[1]);
    if (failure)
        return failure;

    process->kill_target = own_group ? -pid : pid;
    ev_io_init(&process->reader, on_output, process->pipe, EV_READ);
    ev_child_init(&process->reaper, on_child_exit, pid, 0);
    process->reader.data = process->reaper.data = process;
    ev_io_start(process->events, &process->reader);
    ev_child_start(process->events, &process->reaper);
    return 0;
}

struct process *process_start(struct loop *loop, struct strings words, struct pairs environment,
                              double timeout, process_done_fn *done, void *user)
{
    struct arena *arena = arena_new();
    struct process *process = ARENA_NEW(arena, struct process);
    *process = (struct process){
        .arena = arena,
        .events = loop_events(loop),
        .name = text_quote(arena, words.count ? words.items[0] : ""),
        .pipe = -1,
        .deadline = timer_new(loop, on_deadline, process),
        .timeout = timeout,
        .done = done,
        .user = user,
    };
    int failure = launch(process, words, environment);
    if (failure)
        error_set(&process->err, failure == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID,
                  "cannot run %s: %s", process->name,
                  failure == ENOENT ? "it is not installed, or not on PATH" : strerror(failure));
    timer_start(process->deadline, failure ? 0 : timeout);
    return process;
}
