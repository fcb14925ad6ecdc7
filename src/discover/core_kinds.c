#include "discover/core_kinds.h"

/* With one kind of core, even the slowest reaches this share of the fastest. */
#define SLOWER_SHARE 0.85

static bool is_slower(int64_t value, int64_t best)
{
    return value > 0 && (double)value < SLOWER_SHARE * (double)best;
}

void nml_assign_core_kinds(struct nml_machine *machine, const struct nml_core_rating *ratings)
{
    struct nml_core *cores = machine->cores.items;
    const size_t count = machine->cores.count;
    int64_t best_capacity = 0;
    size_t fastest = 0;
    size_t efficient = 0;

    for (size_t i = 0; i < count; i++) {
        best_capacity = NML_MAX(best_capacity, ratings[i].capacity);
        fastest = ratings[i].top_khz > ratings[fastest].top_khz ? i : fastest;
    }
    for (size_t i = 0; i < count; i++) {
        /* A lower clock alone may be a setting; with different caches it is a different design. */
        const bool other_design = is_slower(ratings[i].top_khz, ratings[fastest].top_khz) &&
                                  (cores[i].l1d_bytes != cores[fastest].l1d_bytes ||
                                   cores[i].l2_bytes != cores[fastest].l2_bytes);
        const bool is_efficient =
            ratings[i].declared_efficient == NML_MAYBE
                ? other_design || is_slower(ratings[i].capacity, best_capacity)
                : ratings[i].declared_efficient == NML_YES;

        cores[i].kind = is_efficient ? NML_CORE_EFFICIENCY : NML_CORE_PERFORMANCE;
        efficient += is_efficient;
    }
    for (size_t i = 0; (efficient == 0 || efficient == count) && i < count; i++) {
        cores[i].kind = NML_CORE_STANDARD;
    }
}
