/* A text as the value of both flags and both annotations. */
#include <stdint.h>
#include <stdlib.h>

#include "model/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = arena_strndup(arena, size ? (const char *)data : "", size);
    struct service service = {"shop", "web"};
    struct error err = {0};

    /* A flag that passed the check has no mistake left to find. */
    const struct policy_flags flags[] = {{.expect = {&text, 1}}, {.ignore = {&text, 1}}};
    for (size_t i = 0; i < 2; i++)
        if (policy_check_flags(&flags[i], &err) &&
            policy_resolve(arena, &flags[i], (struct pairs){0}, &service).mistakes.count)
            abort();

    pairs_add(arena, &service.annotations, "lbdrift/expect", text);
    pairs_add(arena, &service.annotations, "lbdrift/ignore", text);
    pairs_add(arena, &service.annotations, arena_printf(arena, "lbdrift/%s", text), "");
    struct policy policy = policy_resolve(arena, NULL, service.annotations, &service);
    policy_ignores_key(&policy, "example.com/key");
    arena_free(arena);
    return 0;
}
