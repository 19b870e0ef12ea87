/* `lint -o github`: the workflow commands of GitHub Actions, which annotate a pull request. */
#include <stdint.h>
#include <string.h>

#include "lint/output.h"

/* A printable text has no line break that could start another command. */
static void put_escaped(FILE *out, struct arena *arena, const char *text, const char *special)
{
    for (const char *at = text_printable(arena, text, SIZE_MAX); *at; at++) {
        if (strchr(special, *at))
            fprintf(out, "%%%02X", (unsigned)*at);
        else
            fputc(*at, out);
    }
}

void lint_print_github(FILE *out, const struct lint_result *result)
{
    for (unsigned i = 0; i < result->findings.count; i++) {
        const struct lint_finding *item = &result->findings.items[i];
        struct arena *arena = arena_new();
        fprintf(out,
                "::%s file=", item->finding.severity == SEVERITY_CRITICAL ? "error" : "warning");
        put_escaped(out, arena, lint_finding_path(item), "%:,");
        fprintf(out, ",line=%d,title=lbdrift %s::", item->line, check_id(item->finding.check));
        put_escaped(out, arena, lint_finding_text(arena, item), "%");
        fputc('\n', out);
        arena_free(arena);
    }
}
