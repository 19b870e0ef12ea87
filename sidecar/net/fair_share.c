#include "net/fair_share.h"

/* A priority lets `patience` requests go first, which is enough for one Service's read. After that
 * it sends one of its own for every `ratio` of the higher priorities'. */
static const struct {
    unsigned patience, ratio;
} rules[HTTP_PRIORITIES] = {[HTTP_ROUTINE] = {8, 1}, [HTTP_BACKGROUND] = {16, 4}};

bool fair_share_choose(const struct fair_share *share, struct turn *turn)
{
    turn->rank = HTTP_URGENT;
    for (unsigned each = HTTP_ROUTINE; each < HTTP_PRIORITIES; each++) {
        if (turn->waiting[each] && share->passed_over[each] >= rules[each].patience) {
            turn->priority = each;
            return true;
        }
    }
    for (unsigned each = HTTP_URGENT; each < HTTP_PRIORITIES; each++) {
        if (turn->waiting[each]) {
            turn->priority = turn->rank = each;
            return true;
        }
    }
    return false;
}

void fair_share_record(struct fair_share *share, const struct turn *turn)
{
    if (turn->rank == turn->priority)
        share->passed_over[turn->priority] = 0;
    else
        share->passed_over[turn->priority] -= rules[turn->priority].ratio;
    for (unsigned lower = turn->priority + 1; lower < HTTP_PRIORITIES; lower++)
        share->passed_over[lower] += turn->waiting[lower];
}
