/* Between our terms and a libcurl handle's: the options going in, and the failures coming out. */
#ifndef LBDRIFT_NET_EASY_H
#define LBDRIFT_NET_EASY_H

#include <curl/curl.h>

#include "transfer.h"
#include "url.h"

/* What the handle borrows lives in `arena`. */
bool easy_configure(struct loop *loop, struct arena *arena, CURL *easy,
                    const struct attempt *attempt, const struct url *url, struct error *err);

/* For any `code` but CURLE_OK. `detail` is the handle's error buffer. */
void easy_explain(CURL *easy, CURLcode code, const char *detail, const char *host,
                  struct error *err);

#endif
