/* Whom a set of security groups admits on a port. Groups have no rules that deny, so that is the
 * union of their rules. */
#ifndef LBDRIFT_AWS_OBSERVED_ADMISSION_H
#define LBDRIFT_AWS_OBSERVED_ADMISSION_H

#include "aws/api/records.h"
#include "lbdrift/ranges.h"

enum direction { INBOUND, OUTBOUND };

/* The other end of a connection, as rules can name it. */
struct peer {
    struct strings groups;
    struct ranges addresses;
};

bool aws_rule_covers(const struct rule *rule, bool udp, int port);
/* The CIDRs, prefix lists and groups that may connect, or be connected to. */
struct strings aws_admitted(struct arena *arena, struct security_groups groups,
                            enum direction direction, bool udp, int port);
/* Whether they are known to include any part of the peer. */
bool aws_admits(struct arena *arena, struct strings admitted, struct peer peer);
/* The same, but also true for a prefix list, whose entries are not read. */
bool aws_may_admit(struct arena *arena, struct strings admitted, struct peer peer);

#endif
