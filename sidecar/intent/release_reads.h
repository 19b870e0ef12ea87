/* Brings Helm releases up to date: a list of metadata says which revisions count, and only those
 * that are new are read. */
#ifndef LBDRIFT_INTENT_RELEASE_READS_H
#define LBDRIFT_INTENT_RELEASE_READS_H

#include "intent/calls.h"

void releases_refresh(struct calls *calls, struct services services);

#endif
