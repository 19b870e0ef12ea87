/* AWS's XML replies as small trees. Every getter takes NULL as "absent". */
#ifndef LBDRIFT_AWS_API_XML_H
#define LBDRIFT_AWS_API_XML_H

#include <stddef.h>

#include "lbdrift/arena.h"
#include "lbdrift/error.h"

enum {
    XML_MOST_DEPTH = 32,
    XML_MOST_ELEMENTS = 100000, /* of one tree */
};

struct xml {
    const char *name;
    const char *text; /* "" if it is empty or has children */
    struct xml *child, *next;
};

/* A list whose members are passed to `take` one by one, and are left out of the tree. */
struct xml_list {
    const char *path; /* below the root: "DescribeTagsResult/TagDescriptions" */
    /* The member is borrowed until this returns. The reply may still turn out to be truncated. */
    void (*take)(void *user, const struct xml *member);
    void *user;
};

/* The root element, which must have the name `root` unless that is NULL. `list` may be NULL. On
 * failure NULL, with ERROR_MALFORMED or ERROR_TOO_LARGE and a text that quotes nothing. */
const struct xml *xml_parse(struct arena *arena, const char *text, size_t length, const char *root,
                            const struct xml_list *list, struct error *err);

/* Follows a path such as "Error/Code", taking the first child of each name. */
const struct xml *xml_at(const struct xml *parent, const char *path);
/* Borrowed from the tree; NULL if there is no such element. */
const char *xml_text(const struct xml *parent, const char *path);
const struct xml *xml_first(const struct xml *parent, const char *path);

/* Declares `item` and walks the children of the element at `path`. */
#define XML_EACH(item, parent, path)                                                               \
    for (const struct xml *item = xml_first((parent), (path)); (item); (item) = (item)->next)

#endif
