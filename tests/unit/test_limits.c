// Reading cgroups, from a folder that stands in for the root.
#include "threads/limits.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <cmocka.h>

static char root[PATH_MAX / 2];

static int make_root(UNUSED void **state) {
    (void)snprintf(root, sizeof root, "%s/brisk-limits-XXXXXX", P_tmpdir);
    return mkdtemp(root) == NULL;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *place) {
    return remove(path);
}

static int remove_root(UNUSED void **state) {
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void no_files_mean_no_limits(UNUSED void **state) {
    assert_int_equal(cgroup_bytes_under(root), UINT64_MAX);
    assert_int_equal(cgroup_processors_under(root), UINT64_MAX);
}

static void the_tightest_ancestor_counts(UNUSED void **state) {
    write_file("proc/self/cgroup", "0::/machine/service\n");
    write_file("sys/fs/cgroup/machine/service/memory.max", "max\n");
    write_file("sys/fs/cgroup/machine/memory.max", "268435456\n");
    write_file("sys/fs/cgroup/machine/service/cpu.max", "250000 100000\n");
    write_file("sys/fs/cgroup/machine/cpu.max", "max 100000\n");
    assert_int_equal(cgroup_bytes_under(root), 256 << 20);
    assert_int_equal(cgroup_processors_under(root), 3);
}

// Such a container is told its path on the host, and has its own cgroup mounted as the root.
static void a_version_1_container_finds_its_limits(UNUSED void **state) {
    write_file("proc/self/cgroup", "5:memory:/docker/1f\n4:cpu,cpuacct:/docker/1f\n0::/other\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "104857600\n");
    write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_bytes_under(root), 100 << 20);
    assert_int_equal(cgroup_processors_under(root), 1);
}

#define LIMITS_TEST(function) cmocka_unit_test_setup_teardown(function, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        LIMITS_TEST(no_files_mean_no_limits),
        LIMITS_TEST(the_tightest_ancestor_counts),
        LIMITS_TEST(a_version_1_container_finds_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
