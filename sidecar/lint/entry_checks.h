/* Judges one annotation whose Service is out of sight. It reports only what is wrong with every
 * chart, operator and controller. */
#ifndef LBDRIFT_LINT_ENTRY_CHECKS_H
#define LBDRIFT_LINT_ENTRY_CHECKS_H

#include "lint/findings.h"
#include "manifest/blocks.h"

/* The entry as a controller would get it: an unquoted `True` or `yes` is rendered as "true". */
struct pair entry_as_rendered(struct arena *arena, const struct block_entry *entry);

/* Reports a key that is misspelt, unknown or split at its dots, or a bad value. `place` says where
 * it is, and may be NULL. Returns the finding, or NULL. */
struct lint_finding *check_entry(const struct lint_context *context,
                                 const struct block_entry *entry, const char *place);

/* Adds a finding about an entry, with the severity of the entry's loss. */
struct lint_finding *report_entry(const struct lint_context *context, enum check check,
                                  const struct block_entry *entry, const char *expected,
                                  const char *cause, struct fix fix);
/* The same for an annotation that reaches no Service. */
struct lint_finding *report_lost_entry(const struct lint_context *context, const char *place,
                                       const struct block_entry *entry, const char *why,
                                       const char *fix);

/* For an unquoted value in a field whose CRD takes only strings. */
void report_not_a_string(const struct lint_context *context, const struct block_entry *entry,
                         const char *place);

/* Reports what is malformed in an lbdrift/ entry. */
void check_policy_entry(const struct lint_context *context, const struct block_entry *entry);
/* Checks the lbdrift/ entries of a nested block. They reach the Service with its other keys, so
 * what they ignore is ignored in the context that this returns. */
struct lint_context enter_block(const struct lint_context *context, const struct block *block);

#endif
