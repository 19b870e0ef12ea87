/* The addresses from which a target sees probes and clients come. */
#ifndef LBDRIFT_AWS_OBSERVED_SOURCES_H
#define LBDRIFT_AWS_OBSERVED_SOURCES_H

#include "aws/observed/admission.h"
#include "aws/observed/judge.h"

enum client_address { CLIENT_ADDRESS_UNKNOWN, CLIENT_ADDRESS_KEPT, CLIENT_ADDRESS_HIDDEN };

/* Whether the targets see the clients' addresses. Only with `may_read` can it cost a call. */
enum client_address aws_client_address(const struct judge *judge, const struct pool *pool, bool udp,
                                       bool may_read);
/* The CIDRs of the load balancer's subnets in the targets' family; none unless all are known. */
struct strings aws_subnet_cidrs(const struct judge *judge, const struct pool *pool);
/* The Service's source ranges in that family; none if it sets none. */
struct strings aws_asked_cidrs(const struct judge *judge, const struct pool *pool);
/* Whether the Service keeps some clients out, or may be meant to. */
bool aws_limits_clients(const struct judge *judge);
const char *aws_everyone(const struct pool *pool);

/* These take what a target's groups admit on a port. In doubt they return true. */
bool aws_admits_balancer(const struct judge *judge, const struct pool *pool,
                         struct strings admitted);
bool aws_admits_clients(const struct judge *judge, const struct pool *pool, bool udp,
                        struct strings admitted);

#endif
