/* The small parsers of the base library. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/annotation.h"
#include "lbdrift/clock.h"
#include "lbdrift/json.h"
#include "lbdrift/ranges.h"
#include "model/split_key.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = arena_strndup(arena, size ? (const char *)data : "", size);
    struct error err;
    double seconds = 0;
    size_t length = 0;
    cJSON_Delete(json_parse((const char *)data, size, &err));
    if (clock_parse(text, &seconds))
        clock_format_micro(arena, seconds);
    if (duration_parse(text, &seconds))
        duration_format(arena, seconds);
    text_base64_decode(arena, text, &length);
    plain_bool(arena, text);
    split_key_rejoin(arena, (struct pair){"service", text});

    const char *printable = text_printable(arena, text, 64);
    if (strlen(printable) > 64 || !text_is(printable, text_printable(arena, printable, 64)))
        abort();
    struct ranges set = ranges_parse(arena, text_split(arena, text, ","), NULL);
    struct ranges again = ranges_parse(arena, ranges_to_cidrs(arena, set), NULL);
    if (ranges_minus(arena, set, again).count || ranges_minus(arena, again, set).count)
        abort();
    arena_free(arena);
    return 0;
}
