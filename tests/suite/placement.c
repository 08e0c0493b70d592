/* Which GPU a rank gets, on simulated GPUs in synthetic machines. */
#include "tests/support/fixture.h"

SUITE(placement);

static int reports_naming(int gpu)
{
    return occurrences(shell("cat reports/*"), gpu == 0   ? "GPU-00"
                                               : gpu == 1 ? "GPU-01"
                                               : gpu == 2 ? "GPU-02"
                                                          : "GPU-03");
}

Test(placement, two_sockets_with_a_gpu_each)
{
    use_simulator("nodes=2,f64=500", "DEVICE=sim:2");
    setenv("HWLOC_SYNTHETIC", "package:2 numa:1 core:6 pu:1", true);
    EXPECT_TEXT(shell("blasmux topo --json"),
                "{\"cores\": \"0-5\", \"gpus\": \"0\"},\n  {\"cores\": \"6-11\", \"gpus\": \"1\"}");
    shell("for core in 0 3 6 9; do BLASMUX_REPORT=core$core BLASMUX_SIM=$BLASMUX_SIM,core=$core "
          "calls --count 8 dgemm 300 & done; wait");
    cr_assert_eq(occurrences(shell("cat core0/* core3/*"), "[\"GPU-00"), 2);
    cr_assert_eq(occurrences(shell("cat core6/* core9/*"), "[\"GPU-01"), 2);
    const char *status = shell("blasmux status --json");
    cr_assert_eq(occurrences(status, "\"most_streams_at_once\": 2"), 2, "%s", status);
    cr_assert(strstr(status, "\"numa_node\": 0") && strstr(status, "\"numa_node\": 1"));
}

Test(placement, sixteen_ranks_spread_over_four_gpus)
{
    use_simulator("", "DEVICE=sim:4");
    setenv("HWLOC_SYNTHETIC", "package:1 core:16 pu:1", true);
    pid_t job = spawn("bash -c 'for core in $(seq 0 15); do BLASMUX_SIM=$BLASMUX_SIM,core=$core "
                      "calls --hold dgemm 20 & done; wait' >routes");
    EVENTUALLY(occurrences(shell("cat routes; true"), "gpu") == 16);
    shell("BLASMUX_DEVICE=sim:4,2 calls dgemm 20 && touch release");
    spawned_must_succeed(job);
    for (int gpu = 0; gpu < 4; gpu++)
        cr_expect_eq(reports_naming(gpu), 4 + (gpu == 2));
}

Test(placement, unbound_threads_use_several_gpus)
{
    use_simulator("f64=500", "DEVICE=sim:2");
    shell("calls --threads 4 --count 8 dgemm 200");
    cr_assert(reports_naming(0) == 1 && reports_naming(1) == 1);
}

Test(placement, visible_devices_in_every_form)
{
    use_simulator("", "DEVICE=sim:4");
    shell("for visible in 2 GPU-02 2,9,1 MIG-02-sim; do CUDA_VISIBLE_DEVICES=$visible calls dgemm "
          "9; done; "
          "CUDA_VISIBLE_DEVICES=3,2 BLASMUX_DEVICE=sim:4,1 calls dgemm 9; for visible in '' -1; do "
          "CUDA_VISIBLE_DEVICES=$visible calls dgemm 9; done");
    cr_assert(reports_naming(2) == 5 && report_number("no_device") == 2);
    cr_assert_eq(occurrences(shell("blasmux status --json"), "\"pid\""), 1);
    EXPECT_TEXT(shell("BLASMUX_DEVICE=sim:4,7 calls dgemm 9"), "names none of the 4 visible GPUs");
}

Test(placement, exclusive_gpus_go_to_whoever_comes_and_are_released)
{
    use_simulator("exclusive", "DEVICE=sim:2 LOG=info,log");
    pid_t jobs[2];
    for (int i = 0; i < 2; i++)
        jobs[i] = spawn("BLASMUX_SCOPE=$BLASMUX_SCOPE-%d calls --hold dgemm 20 >>routes", i);
    EVENTUALLY(occurrences(shell("cat routes; true"), "\n") == 2);
    cr_assert_str_eq(shell("cat routes"), "gpu\ngpu\n");
    for (int i = 0; i < 200; i++) {
        expect_route(spec_run((struct spec){"dgemm", 9, 9, 9}), "exclusive");
        usleep(5000);
    }
    cr_assert_leq(occurrences(shell("cat log"), "cannot be used"), 8);
    EXPECT_TEXT(shell("BLASMUX_REPORT=stderr calls dgemm 9"),
                "another process holds the GPU in exclusive mode");
    shell("touch release");
    for (int i = 0; i < 2; i++)
        spawned_must_succeed(jobs[i]);
    cr_assert(reports_naming(0) == 1 && reports_naming(1) == 1);
    EVENTUALLY(occurrences(shell("cat log"), "the last client of an exclusive GPU has left") == 2);
    EVENTUALLY(spec_is_offloaded((struct spec){"dgemm", 9, 9, 9}));
    cr_assert_str_eq(shell("BLASMUX_DEVICE=sim:2,$(blasmux status --json | grep serving | grep -o "
                           "'GPU-0.') calls dgemm 9"),
                     "gpu\n");
}

Test(placement, a_program_with_cuda_of_its_own_is_not_locked_out)
{
    use_simulator("exclusive", "STREAMS=1");
    const char *routes =
        shell("BLASMUX_EXCLUSIVE=avoid calls dgemm 9; BLASMUX_SIM=prohibited calls dgemm 9; "
              "export LD_PRELOAD=\"$(ldd $LIB/libblasmux.so | awk '/libasan/ { print $3 }') "
              "$HELP/libcudart.so\"; "
              "calls dgemm 9; BLASMUX_EXCLUSIVE=share calls dgemm 9");
    cr_assert_str_eq(routes, "avoided\nno_device\navoided\ngpu\n");
}
