/* What the table, `explain` and their JSON share. */
#ifndef LBDRIFT_REPORT_PARTS_H
#define LBDRIFT_REPORT_PARTS_H

#include "report/page.h"
#include "report/report.h"

enum style severity_style(enum severity severity);
enum style state_style(enum state state);
/* NULL if it is not known. */
const char *known_exposure(const struct assessment *service);
/* "namespace/name", or NULL if the resource does not say. */
const char *orphan_owner(struct arena *arena, const struct orphan *orphan);
/* The ids of the checks that a denied read left out. */
struct strings skipped_checks(struct arena *arena, const struct assessment *service);
/* Which checks those are and which permissions they need, or NULL if there are none. */
const char *skipped_in_words(struct arena *arena, const struct assessment *service);

/* The first twenty, and how many more there are. */
const char *some_names(struct arena *arena, struct strings names);
/* "tags (baseline), tls (ignored)", or NULL if nothing is accepted. */
const char *accepted_in_words(struct arena *arena, const struct assessment *service);

/* An indented line under a finding: "expected: internal". NULL prints nothing. */
void print_detail(struct page *page, const char *label, const char *text);
/* The same for the steps of a fix, numbered if there are several. */
void print_fix(struct page *page, struct advice advice);
/* What it shares with `before`, the same Service's finding above it or NULL, is not said again. */
void print_finding(struct page *page, const struct finding *finding, const struct finding *before);

enum arrival { ARRIVAL_LOST, ARRIVAL_UNCLEAR, ARRIVAL_CHANGED, ARRIVAL_MALFORMED, ARRIVAL_PRESENT };
const char *arrival_name(enum arrival arrival);

/* An annotation that was declared outside the Service, and what became of it. */
struct declaration {
    const struct lost_annotation *annotation;
    enum arrival arrival;
    const char *on_service; /* its value there, or NULL */
};
struct declarations LIST_OF(struct declaration);

struct declarations declarations_of(struct arena *arena, const struct explanation *explanation);

#endif
