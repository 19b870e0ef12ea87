/* Looks up the records that the traffic checks ask for. What is not known yet is collected, and
 * read in one round of calls. */
#ifndef LBDRIFT_AWS_API_LOOKUPS_H
#define LBDRIFT_AWS_API_LOOKUPS_H

#include "aws/api/client.h"
#include "aws/api/vpc_cache.h"

/* What earlier calls have shown of the right to read one kind of resource. All zero is nothing. */
struct permission {
    bool granted;
    unsigned denials;    /* in a row */
    double denied_until; /* steady time */
};

struct lookup_result {
    const void *record;        /* all zero if the resource does not exist */
    const struct error *error; /* with neither, the next round is needed */
};

struct lookups_job;

/* It lives in the job's arena. `permissions` has an item for each resource. The records that many
 * Services need go to `shared`. */
struct lookups_job *aws_lookups_new(const struct api *api, const struct cloud_job *job,
                                    struct permission *permissions, struct record_store *shared);
struct lookup_result aws_look_up(struct lookups_job *lookups, enum resource resource,
                                 const char *key);
/* Makes the calls of one round, and calls `next` from the loop. That may free the job's arena. */
void aws_lookups_send(struct lookups_job *lookups, loop_fn *next, void *user);

const char *aws_action_for(enum resource resource);

#endif
