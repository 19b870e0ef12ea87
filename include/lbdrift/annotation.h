/* The catalogue of each controller's annotations, and a Service's annotations parsed against it. */
#ifndef LBDRIFT_ANNOTATION_H
#define LBDRIFT_ANNOTATION_H

#include "lbdrift/finding.h"
#include "lbdrift/fix.h"
#include "lbdrift/service.h"

/* What the author meant is kept apart from what the controller accepts. For example "True" is meant
 * as "true", but Azure's controller does not read it that way. */
struct parsed_value {
    const char *meant; /* spelt as the controller would accept it; NULL if the meaning is unclear */
    bool accepted;     /* the controller reads the text as it is meant */
    const char *why;   /* optional: what the controller does instead, "reads it as internal" */
};

struct syntax {
    struct parsed_value (*read)(struct arena *arena, const struct syntax *syntax, const char *text);
    const char *doc;            /* "a whole number from 4 to 100": completes "expected ..." */
    const char *const *choices; /* optional, ending in NULL; the nearest is suggested */
    long least, most;
};

/* Parsers that all catalogues share. The meaning ignores case, white space and quotation marks. */
extern const struct syntax syntax_text;    /* anything, as it is */
extern const struct syntax syntax_go_bool; /* Go's ParseBool; meant is "true" or "false" */
/* Exactly one of `choices`; a slight misspelling of just one means that one. */
struct parsed_value syntax_read_choice(struct arena *arena, const struct syntax *syntax,
                                       const char *text);
/* Decimal and untrimmed, from `least` to `most`. A number outside them is still meant. */
struct parsed_value syntax_read_integer(struct arena *arena, const struct syntax *syntax,
                                        const char *text);
/* Without the white space and quotation marks around it. */
const char *plain_text(struct arena *arena, const char *text);
/* "true" for true, t, yes, y, on, enabled or 1; "false" for their opposites; else NULL. */
const char *plain_bool(struct arena *arena, const char *text);

/* One row of a controller's catalogue. */
struct annotation_spec {
    const char *key; /* whole; one `*` stands for a part that varies, such as a port */
    const struct syntax *syntax;
    enum check check;         /* CHECK_NONE if it is not compared */
    const char *absent;       /* for the reference page: the behaviour without it */
    const char *doc;          /* one sentence */
    const char *not_compared; /* with CHECK_NONE: why */
    unsigned traits;          /* the provider's own, such as the kinds that it applies to */
    unsigned details;         /* the provider's own: what must be read to compare it */
    bool is_unique;           /* two Services with the same value fight over one load balancer */
};

struct comparison;

struct controller {
    const char *id;   /* in JSON and metrics: "aws-load-balancer-controller" */
    const char *name; /* in sentences: "the AWS Load Balancer Controller" */
    const struct annotation_spec *specs;
    size_t spec_count;

    /* Optional. What ends the failure of a Warning Event, where the controller's own retries will
     * not; otherwise an empty fix. */
    struct fix (*fix_failure)(struct arena *arena, const struct comparison *comparison,
                              const char *reason, const char *message);
    /* Optional. Why the load balancer is not what lbdrift/expect or --expect says, and how to make
     * it so. `check` is CHECK_EXPOSURE or CHECK_TYPE, and `expected` is a value such as "internal".
     * It is asked only if the load balancer is what the Service itself asks for. */
    struct diagnosis (*explain_policy)(struct arena *arena, const struct comparison *comparison,
                                       enum check check, const char *expected);
};

/* All of one cloud's controllers. */
struct catalogue {
    const struct controller *const *controllers; /* ending in NULL */
    const char *const *prefixes; /* ending in NULL; an unknown key with one is a mistake */
};

/* An annotation that was declared for a Service somewhere else, and is not on it. */
struct lost_annotation {
    const char *key, *value;
    const char *source; /* "AWX awx/awx, metadata.annotations" */
    const char *cause;
    struct fix fix;
    bool only_if_public; /* it is no finding unless the load balancer is public */
    bool templated;      /* its value is filled in later, so it asks for nothing */
};
struct lost_annotations LIST_OF(struct lost_annotation);

enum problem {
    PROBLEM_NONE,
    PROBLEM_INVALID, /* unknown or misspelt key, a label, a split key; a rejected or misread value
                      */
    PROBLEM_IGNORED, /* valid, and without effect on this controller or kind of load balancer */
    PROBLEM_LOST,
    PROBLEM_OTHER_CLOUD, /* another cloud's request for a private address */
    PROBLEM_CAUSE_ONLY,  /* explains a difference if there is one, and is no finding by itself */
};

/* One annotation that the author wrote. Its problem is the cause of a difference in any field that
 * points to it. Where no field differs, PROBLEM_INVALID and PROBLEM_IGNORED are findings of their
 * own. */
struct annotation {
    const char *key;  /* spelt rightly, with `*` filled in; as written if it is unknown */
    const char *part; /* what `*` stands for, or NULL */
    const char *written_key, *written_value;
    const char *meant;                  /* as in `struct parsed_value` */
    const struct annotation_spec *spec; /* this controller's row, else another's; NULL: unknown */
    const struct controller *read_by;   /* whose row that is */
    const char *source;                 /* "annotation KEY", or where a lost one was declared */
    bool is_on_service;                 /* among its annotations: neither a label nor lost */
    enum problem problem;
    const char *cause; /* of the problem */
    struct fix fix;    /* only the edit to make; a field adds what else it takes */
};

/* A Service's annotations, as their author meant them. */
struct annotations {
    const struct service *service;
    const struct controller *controller;
    struct annotation_list LIST_OF(struct annotation) list; /* this cloud's; items never move */
    struct annotation *other_cloud_internal;                /* or NULL */
};

/* Reads annotations, labels, keys that `helm --set` split, and `lost`. A key that only another of
 * the cloud's controllers reads is PROBLEM_IGNORED; the provider may reword or excuse that. Where
 * several stand for one key, the order is: written correctly, misspelt, lost. */
struct annotations *annotations_parse(struct arena *arena, const struct catalogue *catalogue,
                                      const struct controller *controller,
                                      const struct service *service, struct lost_annotations lost);

/* The first annotation for this key, with or without a problem, or NULL. Its `meant` may be NULL.
 */
struct annotation *annotations_find(const struct annotations *annotations, const char *key);
/* The same, but NULL if its meaning is unclear. */
struct annotation *annotations_meant(const struct annotations *annotations, const char *key);

/* What the author asks for under one key. All zero is "nothing". */
struct requested {
    struct annotation *annotation;
    const char *value; /* what it means; NULL if that is unclear or empty */
    bool unclear;      /* its meaning is unclear, so the setting is not compared */
};
struct requested annotations_requested(const struct annotations *annotations, const char *key);

/* For rules that span several keys. It leaves a lost or already invalid annotation as it is, and
 * accepts NULL. PROBLEM_NONE withdraws PROBLEM_IGNORED. */
void annotation_set_problem(struct annotation *annotation, enum problem problem, const char *cause,
                            struct fix fix);

/* The row that has exactly this key, in any of the cloud's tables, or NULL. */
const struct annotation_spec *catalogue_find(const struct catalogue *catalogue, const char *key);
/* The known key that this one stands for (itself, one within two edits, or a known name behind
 * another prefix), or NULL. */
const char *catalogue_meant_key(struct arena *arena, const struct catalogue *catalogue,
                                const char *key);
/* Whether annotations_parse() could make anything of a key, whatever its value. It is quick. */
bool catalogue_concerns(const struct catalogue *catalogue, const char *key);

/* Whether this asks some cloud for a private address. With a NULL value: whether it could. */
bool asks_for_private_address(const char *key, const char *value);
/* The same for an Ingress's key. It is a mistake only on a Service with a load balancer, so it is
 * not watched anywhere else. */
bool asks_for_private_ingress(const char *key, const char *value);

#endif
