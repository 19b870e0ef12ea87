#include "lbdrift/cloud.h"

extern const struct provider aws_provider, azure_provider;

const struct provider *const providers[] = {&aws_provider, &azure_provider, NULL};
