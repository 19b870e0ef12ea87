/* On starting or taking over, lbdrift's own Events say what was already confirmed, so that no
 * Event is repeated and no alert flaps. */
#ifndef LBDRIFT_RUN_RESTORE_H
#define LBDRIFT_RUN_RESTORE_H

#include "run/monitor.h"

struct adoption;
/* Also asks for the orphan Events on lbdrift's Pods, which no list of Services' Events has. */
struct adoption *adoption_start(struct monitor *monitor);
void adoption_note(struct adoption *adoption, const cJSON *event);
/* Once Services and Events are listed: hands the findings to their subjects, and makes those due.
 */
void adoption_apply(struct adoption *adoption);
/* Accepts NULL. */
void adoption_free(struct adoption *adoption);

#endif
