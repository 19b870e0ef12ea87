#include "aws/auth/reply.h"

#include "aws/api/xml.h"
#include "lbdrift/clock.h"
#include "lbdrift/json.h"

static bool complete(struct credential *credential, const char *expiration, struct error *err)
{
    if (text_empty(credential->key_id) || text_empty(credential->secret_key))
        return error_set(err, ERROR_MALFORMED, "AccessKeyId or SecretAccessKey is missing");
    if (!text_empty(expiration) && !clock_parse(expiration, &credential->expires_at))
        return error_set(err, ERROR_MALFORMED, "Expiration is not a time in RFC 3339 form");
    return true;
}

static bool take_json(struct arena *arena, const cJSON *json, struct credential *credential,
                      struct error *err)
{
    const char *token = json_string(json, "SessionToken");
    if (json_long(json, "Version", 1) != 1)
        return error_set(err, ERROR_MALFORMED, "Version is not 1");
    *credential = (struct credential){
        .key_id = arena_strdup(arena, json_string(json, "AccessKeyId")),
        .secret_key = arena_strdup(arena, json_string(json, "SecretAccessKey")),
        .session_token = arena_strdup(arena, token ? token : json_string(json, "Token")),
    };
    return complete(credential, json_string(json, "Expiration"), err);
}

bool aws_keys_from_json(struct arena *arena, const char *text, size_t length,
                        struct credential *credential, struct error *err)
{
    cJSON *json = json_parse(text, length, err);
    bool taken = json && take_json(arena, json, credential, err);
    cJSON_Delete(json);
    return taken;
}

static bool take_xml(struct arena *arena, const char *action, const char *text, size_t length,
                     struct credential *credential, struct error *err)
{
    const struct xml *root =
        xml_parse(arena, text, length, arena_printf(arena, "%sResponse", action), NULL, err);
    if (!root)
        return false;
    const struct xml *keys = xml_at(root, arena_printf(arena, "%sResult/Credentials", action));
    *credential = (struct credential){
        .key_id = xml_text(keys, "AccessKeyId"),
        .secret_key = xml_text(keys, "SecretAccessKey"),
        .session_token = xml_text(keys, "SessionToken"),
    };
    return complete(credential, xml_text(keys, "Expiration"), err);
}

bool aws_keys_from_xml(struct arena *arena, const char *text, size_t length,
                       struct credential *credential, struct error *err)
{
    return take_xml(arena, "AssumeRoleWithWebIdentity", text, length, credential, err);
}

bool aws_role_keys_from_xml(struct arena *arena, const char *text, size_t length,
                            struct credential *credential, struct error *err)
{
    return take_xml(arena, "AssumeRole", text, length, credential, err);
}
