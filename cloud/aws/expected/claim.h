/* Decides which controller takes a Service. */
#ifndef LBDRIFT_AWS_EXPECTED_CLAIM_H
#define LBDRIFT_AWS_EXPECTED_CLAIM_H

#include "aws/api/records.h"
#include "lbdrift/cloud.h"

struct claim aws_claim(const struct service *service);
/* Returns CONTROLLER_NONE for NULL. */
enum controller_kind aws_controller_kind(const struct controller *controller);
bool aws_holds_finalizer(const struct service *service, enum controller_kind kind);

#endif
