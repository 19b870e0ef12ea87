/* Which certificate authorities to trust when a client names none of its own. */
#ifndef LBDRIFT_NET_TRUST_H
#define LBDRIFT_NET_TRUST_H

#include "lbdrift/error.h"

struct trust *trust_new(void);
void trust_free(struct trust *trust);

/* SSL_CERT_FILE, or the system's bundle; NULL if libcurl knows of none. */
const char *trust_system_file(void);
/* The path of a bundle of the system's and `extra_file`, which lasts as long as `trust`. */
const char *trust_merged_file(struct trust *trust, const char *extra_file, struct error *err);

#endif
