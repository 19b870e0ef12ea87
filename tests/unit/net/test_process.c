#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "peer.h"

struct child_result {
    bool came;
    const char *output;
    struct error err;
};

static void on_child_done(void *user, const char *output, const struct error *err)
{
    *(struct child_result *)user =
        (struct child_result){true, arena_strdup(scratch, output), err ? *err : (struct error){0}};
}

static struct strings shell(const char *script)
{
    struct strings words = text_split(scratch, "sh -c", " ");
    strings_add(scratch, &words, script);
    return words;
}

static struct child_result run(struct strings words, double timeout)
{
    struct child_result result = {0};
    struct pairs environment = {0};
    pairs_add(scratch, &environment, "REPLACED", "new");
    process_start(test_loop, words, environment, timeout, on_child_done, &result);
    assert_false(result.came);
    RUN_UNTIL(result.came);
    return result;
}

TEST(a_child_gets_our_environment_and_the_additions)
{
    setenv("KEPT", "kept", 1);
    setenv("REPLACED", "old", 1);
    assert_string_equal(run(shell("echo $KEPT $REPLACED; cat"), 30).output, "kept new\n");
}

TEST(a_child_inherits_no_descriptor)
{
    int held = fcntl(STDERR_FILENO, F_DUPFD, 50);
    const char *script = arena_printf(scratch, "[ -e /proc/$$/fd/%d ] || echo closed", held);
    assert_string_equal(run(shell(script), 30).output, "closed\n");
    close(held);
}

TEST(each_failure_says_what_happened)
{
    assert_mentions(run(text_split(scratch, "no-such-program", " "), 30).err.text,
                    "\"no-such-program\": it is not installed");
    assert_mentions(run(shell("echo half; exit 3"), 30).err.text, "exit code 3");
    assert_mentions(run(shell("kill -PIPE $$"), 30).err.text, "signal");
    assert_mentions(run(shell("exec sleep 100"), 0.05).err.text, "did not finish");
    assert_int_equal(run(shell("exec yes"), 30).err.kind, ERROR_TOO_LARGE);
}

TEST(cancelling_kills_the_child)
{
    struct child_result result = {0};
    int alive[2];
    assert_int_equal(pipe2(alive, O_NONBLOCK), 0);
    /* The child holds the pipe as its standard error. */
    int saved = dup(STDERR_FILENO);
    dup2(alive[1], STDERR_FILENO);
    struct process *process = process_start(test_loop, shell("exec sleep 100"), (struct pairs){0},
                                            90, on_child_done, &result);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(alive[1]);

    char byte;
    assert_int_equal(read(alive[0], &byte, 1), -1);
    process_cancel(process);
    RUN_UNTIL(read(alive[0], &byte, 1) == 0);
    assert_false(result.came);
    close(alive[0]);
}

static void note(void *flag)
{
    *(bool *)flag = true;
}

TEST(termination_comes_through_the_loop)
{
    bool terminated = false;
    loop_on_termination(test_loop, note, &terminated);
    raise(SIGTERM);
    assert_false(terminated);
    RUN_UNTIL(terminated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOOP_UNIT(a_child_gets_our_environment_and_the_additions),
        LOOP_UNIT(a_child_inherits_no_descriptor),
        LOOP_UNIT(each_failure_says_what_happened),
        LOOP_UNIT(cancelling_kills_the_child),
        LOOP_UNIT(termination_comes_through_the_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
