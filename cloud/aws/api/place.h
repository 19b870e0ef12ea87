/* Tells the wrong account, region or cloud from a cluster whose load balancers are all gone. */
#ifndef LBDRIFT_AWS_API_PLACE_H
#define LBDRIFT_AWS_API_PLACE_H

#include "aws/api/client.h"
#include "aws/observed/cluster.h"

/* All zero: there is no doubt about the place. */
struct place {
    struct error wrong;      /* the proof that it is the wrong one */
    char absence_cause[320]; /* set while there is no proof either way */
    double asked_at;         /* steady time of the last answer that found no fault, or 0 */
};

/* Updates `place`, and calls `done` from the loop. It has an error if the place is wrong, or if a
 * read that could tell has failed. Makes no call if one of the Services' load balancers is in
 * `inventory`. */
void aws_check_place(struct place *place, const struct api *api, const struct cloud_job *job,
                     const struct inventory *inventory, struct service_identities identities,
                     void (*done)(void *user, const struct error *err), void *user);

/* The provider's locate(). */
void aws_locate(struct cloud *cloud, struct cloud_location *location, const struct cloud_job *job);

#endif
