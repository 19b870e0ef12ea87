#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "net/server.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct request_head head;
    int status = request_head_parse((const char *)data, size, &head);
    if (status == 0 && size >= REQUEST_HEAD_MOST_BYTES)
        abort();
    if (status == 200 && (head.path[0] != '/' || memchr(head.path, '\0', head.path_length)))
        abort();
    return 0;
}
