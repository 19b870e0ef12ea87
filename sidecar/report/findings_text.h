/* The findings and orphans of `check`, for a person. */
#ifndef LBDRIFT_REPORT_FINDINGS_TEXT_H
#define LBDRIFT_REPORT_FINDINGS_TEXT_H

#include "report/parts.h"

/* One line for each, the worst first. Those that one rule or route causes share a line. */
void print_finding_lines(struct page *page, const struct report *report);
/* Each with its cause and fix, by Service. Unless the report is wide, those that one rule or route
 * causes are shown once. */
void print_findings_in_full(struct page *page, const struct report *report);
/* How many lines print_finding_lines() takes, without the header. */
unsigned count_finding_lines(struct arena *arena, const struct report *report);
/* The Service with the worst finding, or NULL. */
const struct assessment *worst_service(const struct report *report);

#endif
