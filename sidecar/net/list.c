#include "net/list.h"

void list_init(struct list *link)
{
    link->previous = link->next = link;
}

bool list_empty(const struct list *head)
{
    return head->next == head;
}

void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

static void insert_after(struct list *place, struct list *link)
{
    *link = (struct list){.previous = place, .next = place->next};
    place->next->previous = link;
    place->next = link;
}

void list_append(struct list *head, struct list *link)
{
    list_remove(link);
    insert_after(head->previous, link);
}

void list_prepend(struct list *head, struct list *link)
{
    list_remove(link);
    insert_after(head, link);
}

struct list *list_pop(struct list *head)
{
    if (list_empty(head))
        return NULL;
    struct list *first = head->next;
    list_remove(first);
    return first;
}
