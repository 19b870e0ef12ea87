/* The little of an incoming HTTP request that the server needs. */
#ifndef LBDRIFT_NET_REQUEST_HEAD_H
#define LBDRIFT_NET_REQUEST_HEAD_H

#include <stdbool.h>
#include <stddef.h>

enum { REQUEST_HEAD_MOST_BYTES = 8 << 10 };

struct request_head {
    bool wants_body;  /* GET, not HEAD */
    const char *path; /* points into the bytes, with no query and no NUL */
    size_t path_length;
};

/* 0 if more must come; 200 with `head` filled in; else the status to refuse it with. */
int request_head_parse(const char *bytes, size_t length, struct request_head *head);

#endif
