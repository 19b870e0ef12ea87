/* The provider's read_cached() and read(). */
#ifndef LBDRIFT_AWS_API_READ_H
#define LBDRIFT_AWS_API_READ_H

#include "lbdrift/cloud.h"

void aws_read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison);
void aws_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
              const struct cloud_job *job);

#endif
