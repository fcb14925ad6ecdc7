#include "discover/sysfs/srat.h"
#include "support/check.h"

struct table {
    unsigned char bytes[256];
    size_t length;
};

static struct table empty_table(unsigned char revision)
{
    return (struct table){{'S', 'R', 'A', 'T', 48, 0, 0, 0, revision}, 48};
}

static unsigned char *add_entry(struct table *table, unsigned char type, unsigned char length)
{
    unsigned char *entry = table->bytes + table->length;

    entry[0] = type;
    entry[1] = length;
    table->length += length;
    table->bytes[4] = (unsigned char)table->length;
    return entry;
}

static void add_apic(struct table *table, unsigned char low, unsigned char high, bool enabled)
{
    unsigned char *entry = add_entry(table, 0, 16);

    entry[2] = low;
    entry[4] = enabled;
    entry[9] = high;
}

static int count(const struct table *table)
{
    return nml_srat_count_cpu_domains(table->bytes, table->length);
}

TEST(only_domains_with_an_enabled_cpu_count)
{
    struct table table = empty_table(3);
    unsigned char *entry;

    add_apic(&table, 0, 0, true);
    add_apic(&table, 0, 0, true);
    add_apic(&table, 1, 0, false);
    entry = add_entry(&table, 1, 40);
    entry[2] = 9;
    entry[28] = 1;
    assert_int_equal(count(&table), 1);
    entry = add_entry(&table, 2, 24);
    entry[4] = 5;
    entry[12] = 1;
    entry = add_entry(&table, 3, 18);
    entry[2] = 6;
    entry[10] = 1;
    assert_int_equal(count(&table), 3);
}

TEST(high_domain_bytes_count_from_revision_2)
{
    struct table table = empty_table(1);

    add_apic(&table, 0, 0, true);
    add_apic(&table, 0, 7, true);
    assert_int_equal(count(&table), 1);
    table.bytes[8] = 2;
    assert_int_equal(count(&table), 2);
}

TEST(a_malformed_table_is_unknown)
{
    static const unsigned char bad_lengths[] = {0, 1, 8, 17};
    struct table table = empty_table(3);

    add_apic(&table, 0, 0, true);
    assert_int_equal(nml_srat_count_cpu_domains(table.bytes, table.length - 1), NML_UNKNOWN);
    for (size_t i = 0; i < NML_COUNT(bad_lengths); i++) {
        table.bytes[49] = bad_lengths[i];
        assert_int_equal(count(&table), NML_UNKNOWN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_domains_with_an_enabled_cpu_count),
        cmocka_unit_test(high_domain_bytes_count_from_revision_2),
        cmocka_unit_test(a_malformed_table_is_unknown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
