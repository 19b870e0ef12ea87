#include "net/chain.h"

void chain_init(struct chain *link)
{
    link->previous = link->next = link;
}

bool chain_empty(const struct chain *head)
{
    return head->next == head;
}

void chain_leave(struct chain *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    chain_init(link);
}

static void insert_after(struct chain *place, struct chain *link)
{
    *link = (struct chain){.previous = place, .next = place->next};
    place->next->previous = link;
    place->next = link;
}

void chain_append(struct chain *head, struct chain *link)
{
    chain_leave(link);
    insert_after(head->previous, link);
}

void chain_prepend(struct chain *head, struct chain *link)
{
    chain_leave(link);
    insert_after(head, link);
}

struct chain *chain_take(struct chain *head)
{
    if (chain_empty(head))
        return NULL;
    struct chain *first = head->next;
    chain_leave(first);
    return first;
}
