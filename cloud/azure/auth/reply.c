#include "azure/auth/reply.h"

#include <string.h>
#include <time.h>

#include "lbdrift/json.h"

enum { UNSTATED_LIFE_SECONDS = 5 * 60 };

/* A number, or a string that holds one. */
static bool seconds_at(struct arena *arena, const cJSON *json, const char *key, double *seconds)
{
    const char *text = json_scalar_text(arena, json_get(json, key));
    long number;
    if (!text || !text_to_long(text, &number))
        return false;
    *seconds = (double)number;
    return true;
}

static bool local_time(const char *text, double *time)
{
    struct tm parts = {.tm_isdst = -1};
    if (!text || !strptime(text, "%Y-%m-%d %H:%M:%S", &parts))
        return false;
    *time = (double)mktime(&parts);
    return true;
}

static double expiry(struct arena *arena, const cJSON *json, double now)
{
    double seconds;
    if (seconds_at(arena, json, "expires_in", &seconds))
        return now + seconds;
    if (seconds_at(arena, json, "expires_on", &seconds) ||
        local_time(json_string(json, "expiresOn"), &seconds))
        return seconds;
    return now + UNSTATED_LIFE_SECONDS;
}

bool azure_token_parse(struct arena *arena, const char *text, size_t length, double now,
                       struct credential *credential, struct error *err)
{
    cJSON *json = json_parse(text, length, err);
    if (!json)
        return false;
    const char *token = json_string(json, "access_token");
    *credential = (struct credential){
        .bearer = arena_strdup(arena, token ? token : json_string(json, "accessToken")),
        .expires_at = expiry(arena, json, now),
    };
    cJSON_Delete(json);
    return !text_empty(credential->bearer) ||
           error_set(err, ERROR_MALFORMED, "there is no access token");
}

const char *azure_token_error(struct arena *arena, const char *text, size_t length)
{
    struct error ignored;
    cJSON *json = json_parse(text, length, &ignored);
    const char *description = json_string(json, "error_description");
    char *reason = arena_strdup(arena, text_first(description, json_string(json, "error")));
    cJSON_Delete(json);
    if (!reason)
        return NULL;
    reason[strcspn(reason, "\r\n")] = '\0';
    char *trace = strstr(reason, " Trace ID:");
    if (trace)
        *trace = '\0';
    return reason;
}
