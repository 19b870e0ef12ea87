#include <stdint.h>
#include <stdlib.h>

#include "lbdrift/text.h"
#include "lbdrift/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_node(const cJSON *node, bool is_member)
{
    if (yaml_line(node) < 1 || is_member != (node->string != NULL))
        abort();
    JSON_EACH (child, node)
        check_node(child, cJSON_IsObject(node));
}

static bool check_document(void *user, const cJSON *document, struct error *err)
{
    (void)user;
    (void)err;
    check_node(document, false);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = {0};
    struct error err = {0};
    buffer_append(&text, data, size);
    if (!yaml_each_document("input", text.bytes, check_document, NULL, &err) &&
        !text_starts(err.text, "input:"))
        abort();
    buffer_free(&text);
    return 0;
}
