#include "aws/api/batch.h"

#include "lbdrift/map.h"

/* One key of one operation, and the items that wait for it. */
struct entry {
    struct batch *batch;
    struct batch_items LIST_OF(struct batch_item) waiting;
    bool answered;
};

struct queue {
    struct batch *batch;
    enum operation operation;
    struct strings keys;
    struct map entries;
};

struct batch {
    struct call_group calls;
    struct queue queues[OP_COUNT];
    loop_fn *next;
    void *user;
};

/* The operations whose keys share a call, and the element that says which key a member is about. */
static const char *const key_elements[OP_COUNT] = {
    [OP_CLASSIC_TAGS] = "LoadBalancerName",
    [OP_TAGS] = "ResourceArn",
    [OP_TARGET_GROUPS] = "TargetGroupArn",
    [OP_SECURITY_GROUPS] = "groupId",
    [OP_VPC_SECURITY_GROUPS] = "vpcId",
    [OP_CLUSTER_SECURITY_GROUPS] = "vpcId",
    [OP_SUBNETS] = "subnetId",
};

static void release(void *user)
{
    struct batch *batch = user;

    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        map_free(&batch->queues[operation].entries);
}

struct batch *aws_batch_new(const struct api *api, const struct cloud_job *job)
{
    struct batch *batch = ARENA_NEW(job->arena, struct batch);

    batch->calls = (struct call_group){.api = api, .job = *job, .user = batch};
    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        batch->queues[operation] = (struct queue){batch, operation};
    arena_on_free(job->arena, release, batch);
    return batch;
}

void aws_batch_add(struct batch *batch, struct batch_item item)
{
    struct arena *arena = batch->calls.job.arena;
    struct queue *queue = &batch->queues[item.operation];
    struct entry *entry = map_get(&queue->entries, item.key);

    if (!entry) {
        entry = ARENA_NEW(arena, struct entry);
        entry->batch = batch;
        map_put(&queue->entries, item.key, entry);
        strings_add(arena, &queue->keys, item.key);
    }
    for (unsigned i = 0; i < entry->waiting.count; i++)
        if (entry->waiting.items[i].record == item.record)
            item.fill = NULL;
    *LIST_PUSH(arena, &entry->waiting) = item;
}

static bool fill_entry(void *user, const struct xml *member)
{
    struct entry *entry = user;
    bool good = true;

    entry->answered = true;
    for (unsigned i = 0; i < entry->waiting.count; i++) {
        const struct batch_item *item = &entry->waiting.items[i];

        if (item->fill)
            good &= item->fill(entry->batch->calls.job.arena, member, item->record);
    }
    return good;
}

static void fail_entry(void *user, struct strings keys, const struct error *err)
{
    struct entry *entry = user;

    (void)keys;
    entry->answered = true;
    for (unsigned i = 0; i < entry->waiting.count; i++)
        entry->waiting.items[i].fail(&entry->waiting.items[i], err);
}

static bool fill_queue(void *user, const struct xml *member)
{
    struct queue *queue = user;
    const char *key = xml_text(member, key_elements[queue->operation]);
    struct entry *entry = key ? map_get(&queue->entries, key) : NULL;

    return entry ? fill_entry(entry, member) : key != NULL;
}

static void fail_queue(void *user, struct strings keys, const struct error *err)
{
    struct queue *queue = user;

    for (unsigned i = 0; i < keys.count; i++)
        fail_entry(map_get(&queue->entries, keys.items[i]), keys, err);
}

/* For these operations an empty list is a valid answer. For the others it means that the reply is
 * incomplete. */
static bool may_be_empty(enum operation operation)
{
    return operation == OP_LISTENERS || operation == OP_LISTENER_ATTRIBUTES ||
           operation == OP_CERTIFICATES || operation == OP_CLASSIC_POLICIES ||
           operation == OP_VPC_SECURITY_GROUPS || operation == OP_CLUSTER_SECURITY_GROUPS;
}

static void close_queue(struct queue *queue)
{
    for (unsigned i = 0; i < queue->keys.count && !may_be_empty(queue->operation); i++) {
        struct entry *entry = map_get(&queue->entries, queue->keys.items[i]);
        struct error err;

        if (entry->answered)
            continue;
        error_set(&err, ERROR_MALFORMED, "%s: the reply says nothing of %s",
                  aws_iam_action(queue->operation), queue->keys.items[i]);
        fail_entry(entry, queue->keys, &err);
    }
    map_free(&queue->entries);
    *queue = (struct queue){queue->batch, queue->operation};
}

static void on_calls_done(void *user)
{
    struct batch *batch = user;

    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        close_queue(&batch->queues[operation]);
    batch->next(batch->user);
}

static void send_queue(struct call_group *calls, struct queue *queue)
{
    if (key_elements[queue->operation]) {
        aws_send(calls,
                 &(struct call){queue->operation, queue->keys, fill_queue, fail_queue, queue});
        return;
    }
    for (unsigned i = 0; i < queue->keys.count; i++) {
        struct strings key = {&queue->keys.items[i], 1, 1};

        aws_send(calls, &(struct call){queue->operation, key, fill_entry, fail_entry,
                                       map_get(&queue->entries, key.items[0])});
    }
}

void aws_batch_send(struct batch *batch, loop_fn *next, void *user)
{
    batch->next = next;
    batch->user = user;
    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        if (batch->queues[operation].keys.count)
            send_queue(&batch->calls, &batch->queues[operation]);
    aws_when_done(&batch->calls, on_calls_done);
}
