/* Compiled for each ISA, to seed fuzz_decode with the usual ways to reach memory. */

struct node {
    struct node *next;
    long count, slots[8];
    char name[64];
};

extern long total;
void visit(struct node *node);

long walk(struct node *node, struct node *copy, unsigned index)
{
    long sum = 0;
    for (; node && node->count != sum; node = node->next) {
        sum += node->slots[index++ & 7] + node->name[(int)sum];
        __atomic_fetch_add(&node->count, 1, __ATOMIC_SEQ_CST);
        if (!__atomic_exchange_n(&total, sum, __ATOMIC_ACQUIRE))
            visit(node);
        *copy = *node;
    }
    return sum;
}
