/* What differs between sites: containers, quotas, MPS, and the libraries that are installed. */
#include <sched.h>

#include "base/sizes.h"
#include "client/host/cgroup.h"
#include "tests/support/fixture.h"

SUITE(sites);

/* The build may lie where other users cannot read it. */
#define AS_USER(id) \
    "setpriv --reuid " #id " --regid " #id " --clear-groups env PATH=$PWD/bin:/usr/bin "
#define IN_CONTAINER "unshare --map-root-user "

Test(sites, users_of_rootless_containers_each_get_a_server)
{
    if (geteuid() != 0 || !strstr(shell(AS_USER(54321) IN_CONTAINER "echo yes; true"), "yes\n"))
        cr_skip_test("it takes root, and user namespaces for other users");
    use_simulator("", "STREAMS=1");
    shell("mkdir -m 777 bin lib reports; cp -P $LIB/libblasmux.so* lib; "
          "cp $LIB/../bin/* $HELP/calls bin; cp $HELP/lib*.so bin; chmod -R a+rX bin lib");
    cr_assert_str_eq(shell(AS_USER(54321) IN_CONTAINER "calls dgemm 9"), "gpu\n");
    cr_assert_str_eq(shell(AS_USER(54322) IN_CONTAINER "calls dgemm 9"), "gpu\n");
    /* Outside its container, a user reaches the same server. */
    cr_assert_str_eq(shell(AS_USER(54321) "BLASMUX_AUTOSTART=off calls dgemm 9"), "gpu\n");
    cr_expect(!server_is_running());
    EXPECT_TEXT(shell(AS_USER(54321) IN_CONTAINER "blasmux stop"), "stopped");
    EXPECT_TEXT(shell(AS_USER(54322) "blasmux stop"), "stopped");
}

Test(sites, under_mps_the_server_takes_no_more_connections_than_any_client)
{
    use_settings("DEVICE=auto");
    shell("mkdir mps; cp $HELP/clusters/libcuda.so.1 .");
    const char *survey =
        "CUDA_MPS_PIPE_DIRECTORY=$PWD/mps LD_LIBRARY_PATH=$PWD SAY_CONNECTIONS=1 blasmuxd";
    EXPECT_TEXT(shell_expecting(1, "%s", survey), "connections: 32\n");
    shell("touch mps/control");
    EXPECT_TEXT(shell_expecting(1, "%s", survey), "connections: default\n");
    EXPECT_TEXT(shell_expecting(1, "CUDA_DEVICE_MAX_CONNECTIONS=8 %s", survey), "connections: 8\n");
}

Test(sites, cuda_that_only_mpi_has_loaded_does_not_keep_us_off_an_exclusive_gpu)
{
    use_simulator("exclusive", "STREAMS=1");
    shell("cp $HELP/clusters/libcuda.so.1 $HELP/libcudart.so .; echo 'int a;' >a.c; "
          "echo '__attribute__((section(\".nv_fatbin\"))) const int b = 1;' >b.c; "
          "so() { cc -shared -fPIC -o $1 -Wl,--no-as-needed,-rpath,$PWD \"${@:2}\"; }; "
          "so libmpi.so a.c; so libmca_common_cuda.so a.c; so libuct_cuda.so a.c libcudart.so "
          "libcuda.so.1; "
          "so libsolver.so a.c libcudart.so; so libkernels.so b.c; "
          "printf '.section .one_of_many_sections_%%d,\"a\"\n.byte 1\n' {1..300} >c.s; "
          "so libsections.so -Wa,--noexecstack c.s; so liblate.so -Wa,--noexecstack c.s b.c");
    const char *const cases[][2] = {{"libuct_cuda.so", "gpu\n"},
                                    {"libmca_common_cuda.so libcuda.so.1", "gpu\n"},
                                    {"libmpi.so libcuda.so.1", "avoided\n"},
                                    {"libuct_cuda.so libsolver.so", "avoided\n"},
                                    {"libuct_cuda.so libkernels.so", "avoided\n"},
                                    {"libuct_cuda.so libsections.so", "gpu\n"},
                                    {"libuct_cuda.so liblate.so", "avoided\n"},
                                    {"libmca_common_cuda.so libcudart.so", "avoided\n"}};
    for (int i = 0; i < LENGTH(cases); i++)
        cr_expect_str_eq(
            shell("ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_LIBRARY_PATH=$PWD "
                  "LD_PRELOAD='%s' calls dgemm 9",
                  cases[i][0]),
            cases[i][1], "%s", cases[i][0]);
}

Test(sites, the_tightest_quota_counts_in_either_version_of_cgroups)
{
    shell("mkdir -p proc/self sys/fs/cgroup/{pod/box,cpu/job}; echo 0::/pod/box >proc/self/cgroup; "
          "echo 'max 100000' >sys/fs/cgroup/pod/box/cpu.max");
    cr_assert_eq(cgroup_cores("."), INT64_MAX);
    shell("echo '250000 100000' >sys/fs/cgroup/pod/cpu.max");
    cr_assert_eq(cgroup_cores("."), 3);
    shell(
        "printf '3:cpuset:/other\\n2:cpu,cpuacct:/job\\n' >proc/self/cgroup; cd sys/fs/cgroup/cpu; "
        "echo -1 >cpu.cfs_quota_us; echo 50000 | tee cpu.cfs_period_us >job/cpu.cfs_period_us");
    cr_assert_eq(cgroup_cores("."), INT64_MAX);
    shell("echo 400000 >sys/fs/cgroup/cpu/job/cpu.cfs_quota_us");
    cr_assert_eq(cgroup_cores("."), 8);
}

/* The quota is a made-up file, in a mount namespace of the command's own. */
#define WITH_QUOTA                                                                        \
    "unshare --map-root-user --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup && mkdir " \
    "/sys/fs/cgroup/cpu && "                                                              \
    "echo %s 100000 | tee /sys/fs/cgroup/cpu.max >/sys/fs/cgroup/cpu/cpu.max && %s'"

Test(sites, a_quota_limits_the_threads_that_copy)
{
    cpu_set_t own = {{0}};
    sched_getaffinity(0, sizeof own, &own);
    if (CPU_COUNT(&own) < 2 || !strstr(shell(WITH_QUOTA "; true", "max", "echo yes"), "yes\n"))
        cr_skip_test("it takes two cores, and user namespaces");
    use_simulator("", "MODE=auto");
    const char *explain = "blasmux explain --json dgemm 4000";
    cr_expect_gt(json_number(shell(WITH_QUOTA, "max", explain), "copy_threads"), 1);
    cr_expect_eq(json_number(shell(WITH_QUOTA, "100000", explain), "copy_threads"), 1);
}

Test(sites, a_threaded_openblas_beside_the_serial_one_is_preferred)
{
    use_settings("MODE=cpu");
    shell("mkdir system module; for copy in {system,module}/libopenblas system/libopenblasp; do "
          "cp $SYSLIB/libopenblas.so.0 $copy.so.0; done");
    const char *run = "calls dgemm 200; grep -h cpu_library reports/*; rm -r reports";
    EXPECT_TEXT(shell("LD_LIBRARY_PATH=$PWD/system %s", run), "system/libopenblasp.so.0");
    EXPECT_TEXT(shell("LD_LIBRARY_PATH=$PWD/module:$PWD/system %s", run),
                "module/libopenblas.so.0");
}

/* The PATH has only an rpm that knows gcc alone. */
static const char *advice_without_apt(const char *target)
{
    return shell(
        "mkdir -p bin; "
        "printf '#!/bin/sh\\n[ $3 = gcc ]' | install /dev/stdin bin/rpm; "
        "asks=$(env -i PATH=\"$PATH\" make -C $ROOT -n MAKE=true %s | grep need-packages); "
        "PATH=$PWD/bin $ROOT/$asks",
        target);
}

Test(sites, without_apt_the_missing_packages_have_the_names_of_dnf)
{
    const char *advice = advice_without_apt("demo");
    EXPECT_TEXT(advice,
                "dnf install glibc-devel openblas-devel hwloc-devel openmpi openmpi-devel\n");
    EXPECT_TEXT(advice, "module load mpi/openmpi-");
    cr_expect(!strstr(advice, "Debian"), "%s", advice);
    advice = advice_without_apt("test");
    EXPECT_TEXT(advice, " scalapack-openmpi-devel");
    EXPECT_TEXT(advice, "Criterion");
    cr_expect(!strstr(advice, "Debian"), "%s", advice);
}
