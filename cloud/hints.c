#include <string.h>

#include "lbdrift/cloud.h"

const char *cloud_hints_plugin_option(const struct cloud_hints *hints, const char *option)
{
    struct strings words = hints->exec_words;
    size_t length = strlen(option);

    for (unsigned i = 0; i < words.count; i++) {
        if (text_is(words.items[i], option) && i + 1 < words.count)
            return words.items[i + 1];
        if (text_starts(words.items[i], option) && words.items[i][length] == '=')
            return words.items[i] + length + 1;
    }
    return NULL;
}
