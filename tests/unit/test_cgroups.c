/* The limits of a cgroup, from a tree that the test makes. */
#include "tests/unit/support.h"

#include "daemon/server/startup.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where) {
    (void)about, (void)kind, (void)where;
    return remove(path);
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static cgroup_limits limits_for(const char *listing) {
    put("listing", listing);
    return cgroups_read("listing", ".");
}

static uint64_t limit_for(const char *listing) {
    return limits_for(listing).memory_bytes;
}

static void the_lowest_limit_from_the_own_group_up_counts(void **state) {
    (void)state;
    char folder[] = "/tmp/perceptd-XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    const char *const folders[] = {"slice",      "slice/unit",  "slice/unit/own", "memory",
                                   "memory/old", "cpu,cpuacct", "cpu,cpuacct/old"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        mkdir(folders[i], 0700);
    put("slice/memory.max", "3000\n");
    put("slice/unit/memory.max", "2000\n");
    put("slice/unit/own/memory.max", "max\n");
    put("memory/old/memory.limit_in_bytes", "1000\n");
    assert_int_equal(limit_for("0::/slice/unit/own\n"), 2000);
    assert_int_equal(limit_for("0::/slice\n"), 3000);
    assert_int_equal(limit_for("5:cpu,cpuacct:/slice\n4:memory:/old\n0::/\n"), 1000);
    assert_int_equal(limit_for("0::/\n"), UINT64_MAX);
    put("slice/cpu.max", "250000 100000\n");
    put("slice/unit/cpu.max", "max 100000\n");
    put("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("cpu,cpuacct/old/cpu.cfs_quota_us", "50000\n");
    put("cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
    assert_int_equal(limits_for("0::/slice/unit\n").cores, 3);
    assert_int_equal(limits_for("5:cpu,cpuacct:/old\n0::/\n").cores, 1);
    assert_int_equal(limits_for("5:cpu,cpuacct:/\n0::/\n").cores, UINT64_MAX);
    put("memory.max", "500\n");
    assert_int_equal(limit_for("0::/as/the/host/names/it\n"), 500);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH), 0);
}

RUN(cmocka_unit_test(the_lowest_limit_from_the_own_group_up_counts))
