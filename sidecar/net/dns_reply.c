/* c-ares expands the names. Its parsers of whole replies are not used, because they give neither
 * every link of a CNAME chain nor the lifetime of a negative answer. */
#include "net/dns_reply.h"

#include <ares.h>
#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <math.h>
#include <stdint.h>

#include "lbdrift/memory.h"

enum {
    LONGEST_CHAIN = 16,
    AUTHORITATIVE = 0x400,
    TRUNCATED = 0x200,
    RECURSIVE = 0x80,
    RCODE = 0xf
};

/* Once `failed` is set, every read gives zero or an empty name. */
struct reader {
    struct arena *arena;
    const unsigned char *bytes;
    size_t length, at;
    bool failed;
};

struct record {
    const char *owner;
    const char *value; /* an address or a CNAME's target; NULL for other types */
    unsigned type;
    uint32_t ttl;
};
struct records LIST_OF(struct record);

static uint32_t read_number(struct reader *reader, size_t size)
{
    uint32_t number = 0;
    reader->failed |= reader->length - reader->at < size;
    for (size_t i = 0; i < size && !reader->failed; i++)
        number = number << 8 | reader->bytes[reader->at++];
    return number;
}

/* RFC 2181: a TTL with the top bit set counts as zero. */
static uint32_t read_ttl(struct reader *reader)
{
    uint32_t ttl = read_number(reader, 4);
    return ttl > INT32_MAX ? 0 : ttl;
}

static const char *read_name(struct reader *reader)
{
    char *name = NULL;
    long size = 0;
    int status = reader->failed || reader->at == reader->length
                     ? ARES_EBADNAME
                     : ares_expand_name(reader->bytes + reader->at, reader->bytes,
                                        (int)reader->length, &name, &size);
    if (status == ARES_ENOMEM)
        memory_exhausted();
    reader->failed = status != ARES_SUCCESS || (size_t)size > reader->length - reader->at;
    const char *lower = reader->failed ? "" : text_lower(reader->arena, name);
    reader->at += reader->failed ? 0 : (size_t)size;
    ares_free_string(name);
    return lower;
}

static const char *read_address(struct reader *reader, unsigned type, size_t size)
{
    char text[INET6_ADDRSTRLEN] = "";
    reader->failed |= size != (type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ);
    if (!reader->failed)
        inet_ntop(type == ns_t_a ? AF_INET : AF_INET6, reader->bytes + reader->at, text,
                  sizeof text);
    return arena_strdup(reader->arena, text);
}

static struct record read_record(struct reader *reader)
{
    struct record record = {.owner = read_name(reader)};
    record.type = read_number(reader, 2);
    bool is_internet = read_number(reader, 2) == ns_c_in;
    record.ttl = read_ttl(reader);
    size_t size = read_number(reader, 2), end = reader->at + size;
    reader->failed |= end > reader->length;
    if (reader->failed)
        return record;
    if (!is_internet) {
        record.type = ns_t_invalid;
    } else if (record.type == ns_t_a || record.type == ns_t_aaaa) {
        record.value = read_address(reader, record.type, size);
    } else if (record.type == ns_t_cname) {
        record.value = read_name(reader);
    } else if (record.type == ns_t_soa && size >= 4) {
        /* Its last field limits how long a negative answer is cached. */
        reader->at = end - 4;
        uint32_t minimum = read_ttl(reader);
        record.ttl = minimum < record.ttl ? minimum : record.ttl;
    }
    reader->failed |= reader->at > end;
    reader->at = end;
    return record;
}

static const struct record *find_cname(struct records records, const char *owner)
{
    for (unsigned i = 0; i < records.count; i++)
        if (records.items[i].type == ns_t_cname && text_is(records.items[i].owner, owner))
            return &records.items[i];
    return NULL;
}

/* Records that are not on the way from `name` are left out. */
static struct dns_answer follow_chain(struct arena *arena, struct records records, const char *name,
                                      unsigned type)
{
    struct dns_answer answer = {0};
    for (const struct record *link; (link = find_cname(records, name)); name = link->value) {
        if (answer.cnames.count == LONGEST_CHAIN)
            return (struct dns_answer){.failure = "a loop of CNAMEs"};
        strings_add(arena, &answer.cnames, link->value);
        answer.ttl = fmax(answer.ttl, link->ttl);
    }
    for (unsigned i = 0; i < records.count; i++) {
        const struct record *record = &records.items[i];
        bool is_address = record->value && record->type == type && text_is(record->owner, name);
        if (is_address)
            strings_add_once(arena, &answer.addresses, record->value);
        if (is_address || record->type == ns_t_soa)
            answer.ttl = fmax(answer.ttl, record->ttl);
    }
    strings_sort(&answer.addresses);
    return answer;
}

struct dns_answer dns_reply_parse(struct arena *arena, const unsigned char *bytes, size_t length)
{
    struct reader reader = {arena, bytes, length, .failed = length > NS_MAXMSG};
    read_number(&reader, 2);
    unsigned flags = read_number(&reader, 2), code = flags & RCODE;
    if (code != ns_r_noerror && code != ns_r_nxdomain)
        return (struct dns_answer){.failure = code == ns_r_servfail  ? "SERVFAIL"
                                              : code == ns_r_refused ? "REFUSED"
                                                                     : "an error"};
    unsigned questions = read_number(&reader, 2), count = read_number(&reader, 2);
    count += read_number(&reader, 2); /* the authority section, for its SOA */
    read_number(&reader, 2);
    const char *name = read_name(&reader);
    unsigned type = read_number(&reader, 2);
    read_number(&reader, 2);
    struct records records = {0};
    for (unsigned i = 0; i < count && !reader.failed; i++)
        *LIST_PUSH(arena, &records) = read_record(&reader);
    if (reader.failed || questions != 1 || flags & TRUNCATED ||
        (type != ns_t_a && type != ns_t_aaaa))
        return (struct dns_answer){.failure = "a malformed reply"};

    struct dns_answer answer = follow_chain(arena, records, name, type);
    /* A server that does not recurse has no address for other zones' names, which proves nothing.
     */
    if (!answer.addresses.count && !(flags & RECURSIVE) &&
        (answer.cnames.count || !(flags & AUTHORITATIVE)))
        return (struct dns_answer){.failure = "a referral to another server"};
    answer.nxdomain = code == ns_r_nxdomain && !answer.failure && !answer.addresses.count;
    return answer;
}
