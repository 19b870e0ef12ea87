/* Unquoted scalars, as the YAML 1.1 library behind kubectl and Helm resolves them. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/yaml_reader.h"
#include "lbdrift/memory.h"

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const truths[] = {"y",  "Y",  "yes",  "Yes",  "YES",  "on",
                                     "On", "ON", "true", "True", "TRUE", NULL};
static const char *const untruths[] = {"n",   "N",   "no",    "No",    "NO",    "off",
                                       "Off", "OFF", "false", "False", "FALSE", NULL};

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (**words == *text && strcmp(*words, text) == 0)
            return true;
    return false;
}

static bool read_digits(const char *digits, int base, double *number)
{
    char *end;
    errno = 0;
    *number = (double)strtoull(digits, &end, base);
    bool only_digits = !digits[strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : "01234567")];
    return *digits && only_digits && !*end && errno == 0;
}

static bool read_unsigned(const char *text, double *number)
{
    if (text[0] == '0') {
        int prefix = tolower((unsigned char)text[1]);
        int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 0;
        if (base)
            return read_digits(text + 2, base, number);
        if (read_digits(text, 8, number))
            return true;
    }
    if ((!isdigit((unsigned char)*text) && *text != '.') || text[strspn(text, "0123456789.eE+-")])
        return false;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

static bool read_number(const char *text, double *number)
{
    if (!strchr("0123456789+-.", *text) || (*text == '.' && text[1] == '_'))
        return false;
    char *bare = memory_strdup(text), *end = bare;
    for (const char *at = text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';
    bool is_number = read_unsigned(bare + (*bare == '+' || *bare == '-'), number);
    free(bare);
    if (is_number && *text == '-')
        *number = -*number;
    return is_number;
}

cJSON *yaml_resolve_scalar(const char *text)
{
    if (is_one_of(text, nulls))
        return cJSON_CreateNull();
    cJSON *node;
    double number;
    if (is_one_of(text, truths))
        node = cJSON_CreateTrue();
    else if (is_one_of(text, untruths))
        node = cJSON_CreateFalse();
    else if (read_number(text, &number))
        node = cJSON_CreateNumber(number);
    else
        return NULL;
    node->valuestring = memory_strdup(text);
    return node;
}
