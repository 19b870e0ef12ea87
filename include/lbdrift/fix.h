/* A fix is a short list of typed steps. A provider says which steps work, and drift/advice.c words
 * them for the Service at hand. No code may search a step's text to learn what it does. */
#ifndef LBDRIFT_FIX_H
#define LBDRIFT_FIX_H

#include "lbdrift/text.h"

enum step_kind {
    /* Edits to the Service. Consecutive ones are made together, wherever its manifest lives. They
     * must come first in this enum, and end with STEP_EDIT. */
    STEP_SET_ANNOTATION,
    STEP_REMOVE_ANNOTATION,
    STEP_SET_FIELD,
    STEP_REMOVE_FIELD,
    STEP_EDIT, /* an edit that a person must decide on, so it has no command */

    STEP_EDIT_SOURCE, /* an edit whose text itself says where to make it */
    /* Bring the source to the cluster, as the text says. Where the Service is recreated, this is
     * done only after the deletion. */
    STEP_APPLY,
    /* Annotate the live Service, because no source can declare the annotation. A recreated Service
     * would lack it. If the step has a text, it is an alternative, and the text says when it
     * applies. */
    STEP_ANNOTATE_LIVE,
    STEP_RECONCILE,
    STEP_RECREATE, /* delete the Service and create it again, with the edits that come before */
    STEP_COMMAND,
    STEP_KUBECTL, /* its command lacks the flags that choose the cluster, which advice.c adds */
    STEP_TEXT,
    STEP_ALTERNATIVE, /* what to do in place of the other steps; it is shown after them */
};

/* All zero is no fix. A fix never changes: the functions below return a new one. They keep the
 * pointers that they are given. */
struct fix {
    const struct fix_step *steps;
    unsigned count;
};

/* Texts start in lower case, have no final full stop, and hold no command. */
struct fix_step {
    enum step_kind kind;
    const char *key;   /* an annotation's key, or a field of `spec`: "externalTrafficPolicy" */
    const char *value; /* an annotation's value, or a field's as JSON */
    const char *text;  /* optional for a kind that has a default wording, which it replaces */
    const char *command;
    struct strings warnings; /* what else the step changes; each completes "note that ..." */
    struct fix instead;      /* an alternative's own steps, if it has any */
};

struct diagnosis {
    const char *cause;
    struct fix fix;
};

#define FIX_FORMAT(first) __attribute__((format(printf, first, (first) + 1)))

struct fix fix_of(struct arena *arena, struct fix_step step);
struct fix fix_set_annotation(struct arena *arena, const char *key, const char *value);
struct fix fix_remove_annotation(struct arena *arena, const char *key);
struct fix fix_set_field(struct arena *arena, const char *field, const char *json);
struct fix fix_remove_field(struct arena *arena, const char *field);
struct fix fix_edit(struct arena *arena, const char *format, ...) FIX_FORMAT(2);
struct fix fix_edit_source(struct arena *arena, const char *format, ...) FIX_FORMAT(2);
struct fix fix_reconcile(struct arena *arena);
struct fix fix_recreate(struct arena *arena);
/* The command must run as it stands: no placeholder, and users' text through text_shell_word(). */
struct fix fix_command(struct arena *arena, const char *text, const char *command);
struct fix fix_kubectl(struct arena *arena, const char *text, const char *command);
struct fix fix_text(struct arena *arena, const char *format, ...) FIX_FORMAT(2);

/* The steps of `first`, then those of `second`. Either may be empty. */
struct fix fix_then(struct arena *arena, struct fix first, struct fix second);
/* Adds a warning to the last step that is no alternative. An empty fix stays empty. */
struct fix fix_warn(struct arena *arena, struct fix fix, const char *format, ...) FIX_FORMAT(3);
/* Adds an alternative. Its text completes "or, ...". */
struct fix fix_or(struct arena *arena, struct fix fix, const char *format, ...) FIX_FORMAT(3);
/* Adds an alternative that has steps of its own. `purpose` completes "or, ...": "to keep it". */
struct fix fix_or_steps(struct arena *arena, struct fix fix, const char *purpose,
                        struct fix instead);
/* One fix that does the work of both: a step that they share is taken once, with all its warnings,
 * and after everything that either puts before it. */
struct fix fix_merge(struct arena *arena, struct fix first, struct fix second);

bool fix_has(struct fix fix, enum step_kind kind);
/* A deep copy. */
struct fix fix_copy(struct arena *arena, struct fix fix);

#endif
