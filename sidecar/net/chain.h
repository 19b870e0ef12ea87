/* A circular list whose links are members of its items, so that any item leaves it in one step. */
#ifndef LBDRIFT_NET_CHAIN_H
#define LBDRIFT_NET_CHAIN_H

#include <stdbool.h>
#include <stddef.h>

/* Both the head of a list and an item's place in one. */
struct chain {
    struct chain *previous, *next;
};

#define CHAIN_ITEM(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

void chain_init(struct chain *link);
bool chain_empty(const struct chain *head);
/* Harmless for a link that is in no list. */
void chain_leave(struct chain *link);
/* Both take `link` out of the list that it is in. */
void chain_append(struct chain *head, struct chain *link);
void chain_prepend(struct chain *head, struct chain *link);
/* Takes out the first link; NULL if there is none. */
struct chain *chain_take(struct chain *head);

#endif
