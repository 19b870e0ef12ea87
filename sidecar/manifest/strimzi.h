/* Finds the per-broker Services that a block in a Kafka's listener is for. */
#ifndef LBDRIFT_MANIFEST_STRIMZI_H
#define LBDRIFT_MANIFEST_STRIMZI_H

#include "manifest/blocks.h"

/* Sets the block's `name_glob` and `exceptions` if it is for brokers. */
void strimzi_address_brokers(struct arena *arena, const cJSON *kafka, struct block *block);

#endif
