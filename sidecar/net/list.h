/* An intrusive circular list. The links are members of the items, so an item can be removed in
 * constant time. */
#ifndef LBDRIFT_NET_LIST_H
#define LBDRIFT_NET_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* This is both the head of a list and an item's link in one. */
struct list {
    struct list *previous, *next;
};

#define CONTAINER_OF(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

void list_init(struct list *link);
bool list_empty(const struct list *head);
/* Does nothing to a link that is in no list. */
void list_remove(struct list *link);
/* Both first remove `link` from any list that it is in. */
void list_append(struct list *head, struct list *link);
void list_prepend(struct list *head, struct list *link);
/* Removes and returns the first link, or NULL if the list is empty. */
struct list *list_pop(struct list *head);

#endif
