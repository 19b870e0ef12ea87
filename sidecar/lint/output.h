/* The formats of lint's report. Each is in a file of its own. */
#ifndef LBDRIFT_LINT_OUTPUT_H
#define LBDRIFT_LINT_OUTPUT_H

#include <stdio.h>

#include "lint/lint.h"

void lint_print_text(FILE *out, const struct lint_result *result);
void lint_print_json(FILE *out, const struct lint_result *result);
void lint_print_sarif(FILE *out, const struct lint_result *result);
void lint_print_github(FILE *out, const struct lint_result *result);

/* "FILE:LINE: Service shop/web: TEXT" */
const char *lint_hint_text(struct arena *arena, const struct lint_hint *hint);
/* The object, the cause and the fix, as one text. */
const char *lint_finding_text(struct arena *arena, const struct lint_finding *item);
/* The finding's file as a path in the repository, without a leading "./". */
const char *lint_finding_path(const struct lint_finding *item);

#endif
