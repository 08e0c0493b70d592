/* Pooled ScaLAPACK calls. tests/scalapack/layouts.c checks each result and route on every rank. */
#include <signal.h>

#include "base/sizes.h"
#include "tests/suite/mpi_jobs.h"

static void layouts_open(void)
{
    job_open("layouts");
}

TestSuite(scalapack, .init = layouts_open, .fini = fixture_close, .timeout = 300);

#define SAMPLE "only=pdgemm,pztrsm,psgesv,pcpotrf,pdsyevx"

Test(scalapack, every_routine_is_right_on_random_grids_and_layouts)
{
    job_run(6, "seed=1 rounds=10");
    job_run(4, "seed=2 rounds=6");
    cr_assert_gt(report_number("layout"), 0, "no product missed a process row or column");
    job_run(1, "seed=3");
}

/* The stand-in for COSMA passes each call on to p?gemm, which blasmux intercepts too. */
Test(scalapack, cosmas_products_are_pooled_and_a_declined_one_counts_once)
{
    job_run(4, "rounds=3 prefix=cosma_ only=psgemm,pdgemm,pcgemm,pzgemm");
    cr_assert(calls_of("cosma_pzgemm", "") > 0 && calls_of("pzgemm", ".*") == 0);
    mix_run(3, 1, "BLASMUX_POOL_MEMORY=2M", "size=400 prefix=cosma_ bare=1 only=pdgemm route=pool");
    cr_assert(calls_of("cosma_pdgemm", ".*") == 4 && calls_of("pdgemm", ".*") == 0);
}

Test(scalapack, operands_cross_in_many_pieces)
{
    job_run(4, "grids=whole size=560 only=pzgesv,pzpotrf");
    use_settings("GPU_MEMORY=4M");
    job_run(4, "grids=whole size=400 only=pdgemm,pzherk,pdsymm,pztrsm");
}

Test(scalapack, a_pool_that_cannot_be_pinned_is_staged)
{
    use_simulator("pinnable=5M", "PINNED_MEMORY=4M");
    job_run(2, "grids=whole size=300 " SAMPLE);
    cr_assert_eq(server_number("region_bytes"), 0);
}

Test(scalapack, the_gate_is_256_and_the_leader_decides_above_it)
{
    unsetenv("BLASMUX_SCALAPACK");
    job_run(2, "grids=whole size=256 only=psgemm route=slower");
    job_run(2, "grids=whole size=256 only=pssyevd");
    use_settings("MODE=gpu");
    job_run(2, "grids=whole size=246 only=psgemm,pspotrf route=any");
    cr_assert(calls_of("psgemm", "small") == 2 && calls_of("pspotrf", "small") == 2);
    job_run(2, "grids=whole size=256 only=psgemm,pspotrf");
    cr_assert(calls_of("psgemm", "") == 2 && calls_of("pspotrf", "") == 2);
}

Test(scalapack, bad_arguments_and_bad_matrices_get_scalapacks_answer)
{
    job_run(4, "grids=whole spoil=ld only=pdpotrf,pzgesv route=invalid");
    job_run(4, "grids=whole spoil=work only=pdsyevd,pzheevx,pdsygvx,pdgesvd route=invalid");
    job_run(4, "grids=whole spoil=offset only=pdpotrf,pzgetrf route=layout size=40");
    job_run(4, "grids=whole spoil=indefinite only=pdpotrf,pcposv route=singular");
    cr_assert_eq(calls_of("pcpotrf", "singular"), 0, "the factorisation was tried again");
    job_run(4, "grids=whole spoil=nan only=pdpotrs,pzpotri,pdgetrs route=not_finite seed=2");
    job_run(4, "grids=whole spoil=rounding only=pdgemm,pdpotrf route=rounding size=40");
}

Test(scalapack, without_room_for_a_pool_scalapack_computes)
{
    mix_run(3, 1, "BLASMUX_POOL_MEMORY=2M", "size=400 only=pdgemm route=pool");
    EXPECT_TEXT(shell("blasmux report reports"), "raise BLASMUX_POOL_MEMORY");
    const char *row = shell("blasmux report --json reports | grep '\"reason\": \"pool\"'");
    cr_assert(json_number(row, "reason_ns") == json_number(row, "ns") &&
              json_number(row, "own_ns") < json_number(row, "ns"));
    mix_run(0, 1, "prlimit --fsize=7000000", "size=600 only=pdgemm route=pool");
    use_settings("GPU_MEMORY=1M");
    job_run(2, "grids=whole size=400 only=pdpotrf,pdposv route=too_large");
}

Test(scalapack, without_a_gpu_or_its_solver_scalapack_computes)
{
    use_simulator("no_solver", "STREAMS=1");
    job_run(2, "grids=whole cornered=1 only=pdpotrf,pdsyevx route=unsupported");
    mix_run(0, 1, "BLASMUX_DEVICE=auto CUDA_VISIBLE_DEVICES=",
            "size=40 cornered=1 route=no_device " SAMPLE);
}

/* The pdgemm case fails after a part of its result has reached the pool. */
Test(scalapack, a_server_that_fails_in_mid_call_loses_nothing)
{
    const char *const cases[][3] = {{"fault=kill@2", "pdgesv", "server_died"},
                                    {"fault=kill@40", "pdgemm", "server_died"},
                                    {"fault=kill@5", "pdgesv", "server_died"},
                                    {"fault=poison@3", "pdtrsm", "device_error"},
                                    {"fault=stop@2", "pdsygvx", "timeout"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        char options[128];
        use_simulator(cases[i][0], "TIMEOUT=1s GPU_MEMORY=2M SCOPE=fault-%d-%d", getpid(), i);
        snprintf(options, sizeof options, "grids=whole cornered=1 size=%d route=any only=%s",
                 i == 1 ? 400 : 60, cases[i][1]);
        pid_t server = server_start_last();
        job_run(4, options);
        if (strstr(cases[i][0], "stop"))
            kill(server, SIGKILL);
        cr_assert_eq(calls_of(cases[i][1], cases[i][2]), 4, "%s: %s", cases[i][0],
                     shell("blasmux report reports"));
    }
}

/* When the server dies, the solve has already overwritten some of its input in the pool. */
Test(scalapack, after_a_servers_death_the_call_is_gathered_again_for_the_next)
{
    use_simulator("", "GPU_MEMORY=2M LOG=info,log");
    shell("BLASMUX_SIM=$BLASMUX_SIM,fault=kill@50 blasmux explain dgemm 999");
    job_run(4, "grids=whole cornered=1 size=400 only=pdtrsm");
    cr_assert_eq(calls_of("pdtrsm", ""), 4);
    EXPECT_TEXT(shell("cat log"), "again after server_died");
}

/* Both mpiruns belong to one job, and so share its table. The second's leader sees no GPU of its
 * own. */
Test(scalapack, a_grid_that_repeats_a_call_follows_the_first)
{
    unsetenv("BLASMUX_SCALAPACK");
    use_settings("MIN_SIZE=0");
    const char *grid = MPIRUN " -n 2 layouts grids=whole size=256 only=psgemm";
    shell("blasmux run -- sh -c \"%s && CUDA_VISIBLE_DEVICES= %s\"", grid, grid);
    cr_assert_eq(calls_of("psgemm", ""), 4);
}

/* corrupt@N damages the Nth output of a kernel. An eigenproblem's first output is its vectors, a
 * factorisation's second is its factors, and a generalised problem's fourth is the Cholesky factor
 * of B. */
Test(scalapack, a_result_that_fails_its_check_is_scalapacks_to_compute)
{
    use_simulator("fault=corrupt@1", "STREAMS=1");
    job_run(4, "grids=whole cornered=1 size=40 route=inaccurate only=pdsyevx,pzheevd");
    shell("blasmux stop");
    use_simulator("fault=corrupt@2", "STREAMS=1");
    job_run(4, "grids=whole cornered=1 size=40 route=inaccurate only=pdgesv,pcpotrf");
    shell("blasmux stop");
    use_simulator("fault=corrupt@4", "STREAMS=1");
    job_run(4, "grids=whole cornered=1 size=40 route=inaccurate only=pzhegvx");
    cr_assert_eq(calls_of("pzpotrf", "inaccurate"), 0, "the factorisation was tried again");
}

Test(scalapack, a_call_that_one_rank_declines_is_declined_by_all)
{
    const char *const cases[][2] = {{"BLASMUX_MODE=cpu", "disabled"},
                                    {"BLASMUX_SCALAPACK=off", "disabled"}};
    unsetenv("BLASMUX_SCALAPACK");
    setenv("BLASMUX_MIN_SIZE", "256", true);
    for (int i = 0; i < LENGTH(cases); i++) {
        mix_run(2 * i, 1, cases[i][0], "size=256 only=psgemm route=any");
        cr_assert_eq(calls_of("psgemm", cases[i][1]), 4);
    }
    mix_run(1, 1, "BLASMUX_MIN_SIZE=2000", "size=256 only=psgemm route=any");
    cr_assert_eq(calls_of("psgemm", "small"), 4);
    mix_run(1, 1, "BLASMUX_MIN_SIZE=256,psgemm=2000", "size=256 only=psgemm route=any");
    cr_assert_eq(calls_of("psgemm", "small"), 4);
    /* Only the leader needs a GPU, and only its mode chooses. */
    mix_run(1, 2, "BLASMUX_DEVICE=auto CUDA_VISIBLE_DEVICES= BLASMUX_MODE=repeatable",
            "size=256 only=psgemm");
}

Test(scalapack, a_grid_on_two_nodes_gathers_eigenproblems_and_widens_panels)
{
    use_simulator("", "STREAMS=1");
    const char *elsewhere = "BLASMUX_SIM=machine=other BLASMUX_IDLE_EXIT=1s";
    mix_run(2, 2, elsewhere,
            "rounds=5 pending=1 only=pssyev,pzheevd,pdsyevr,pcheevx,pzhegvx,pdgesvd");
    mix_run(2, 2, elsewhere, "size=540 only=pzheevd"); /* in several messages from each rank */
    mix_run(2, 2, elsewhere, "size=40 only=pdgesv,pzpotrf route=nodes");
    const char *wide = "blasmux report --json reports | grep -c '\"dgemm\", \"size\": 128' || true";
    mix_run(2, 2, elsewhere, "size=300 only=pdgemm route=nodes");
    cr_assert_str_neq(shell("%s", wide), "0\n");
    mix_run(2, 2, "BLASMUX_SIM=machine=other BLASMUX_SCALAPACK=off",
            "size=300 only=pdgemm route=any");
    cr_assert_str_eq(shell("%s", wide), "0\n");
}

Test(scalapack, grids_on_one_node_spread_over_its_gpus)
{
    use_simulator("", "DEVICE=sim:2 LOG=info,log");
    job_run(4, "grids=halves rounds=3 size=40 " SAMPLE);
    cr_assert_eq(occurrences(shell("cat log"), ": connected"), 2);
    cr_assert_eq(occurrences(shell("grep -ho '\"gpus\": \\[\".*' reports/* | sort -u"), "gpus"), 2);
}

Test(scalapack, a_waiting_rank_sleeps_on_its_own_core)
{
    use_simulator("", "TIMEOUT=never");
    shell("BLASMUX_MODE=gpu calls dgemm 9");
    pid_t server = (pid_t)server_number("pid");
    cr_assert_gt(server, 0);
    kill(server, SIGSTOP);
    pid_t job = spawn(MPIRUN " -n 2 sh -c 'echo $$ >rank$OMPI_COMM_WORLD_RANK; "
                             "exec layouts grids=whole only=pdpotrf' >/dev/null");
    /* Rank 1 must be in a futex wait and bound to one core at the same time. MPI's start-up sleeps
     * too, but unbound. */
    EVENTUALLY(
        occurrences(shell("(cd /proc/$(cat rank1) && grep -q futex wchan && "
                          "grep -E '^Cpus_allowed_list:\\s*[0-9]+$' status) 2>/dev/null; true"),
                    "Cpus_allowed_list") == 1);
    kill(server, SIGCONT);
    spawned_must_succeed(job);
}

#ifndef __SANITIZE_ADDRESS__ /* which must come first in every program that is given a preload */
#define PLAIN "layouts_plain grids=whole size=256 only=psgemm route=any"

Test(scalapack, a_rank_that_has_only_the_blas_names_does_not_vote)
{
    shell(MPIRUN " -n 1 env BLASMUX_MODE=gpu LD_PRELOAD=$LIB/libblasmux.so " PLAIN
                 " : -n 3 " PLAIN);
    cr_assert(calls_of("sgemm", "") > 0 && calls_of("psgemm", ".*") == 0);
    EXPECT_TEXT(shell("blasmux report reports"), "blasmux run --scalapack");
    /* Inside the launcher, `run` cannot know what the other ranks have. */
    shell(MPIRUN " -n 1 blasmux run " PLAIN " : -n 1 " PLAIN);
    cr_assert_eq(calls_of("psgemm", ".*"), 0);
}

Test(scalapack, run_pools_a_job_on_one_node_or_on_the_users_word)
{
    const char *several_nodes = "env OMPI_COMM_WORLD_LOCAL_SIZE=1";
    cr_assert_null(strstr(shell("blasmux run " MPIRUN " -n 2 " PLAIN), "ScaLAPACK"));
    cr_assert_eq(calls_of("psgemm", ""), 2);
    EXPECT_TEXT(shell("rm -r reports; blasmux run " MPIRUN " -n 2 %s " PLAIN, several_nodes),
                "use blasmux run --scalapack");
    cr_assert_eq(calls_of("psgemm", "unconfirmed"), 2);
    shell("blasmux run --scalapack " MPIRUN " -n 2 %s " PLAIN, several_nodes);
    cr_assert_eq(calls_of("psgemm", ""), 2);
    cr_assert_null(strstr(shell("blasmux run --scalapack off printenv LD_PRELOAD"), "_scalapack"));
    EXPECT_TEXT(shell("BLASMUX_SCALAPACK=off blasmux run --scalapack printenv BLASMUX_SCALAPACK"),
                "on\n");
    EXPECT_TEXT(shell_expecting(2, "blasmux run --scalapack=often true"), "on, off or always");
}

/* Rank 0's wrapper execs the program without the preload. The wrappers of ranks 2 and 3 keep the
 * preload themselves, and run the program as a child without it. */
Test(scalapack, ranks_whose_wrapper_replaces_the_preload_are_named_and_nobody_votes)
{
    shell("echo 'case $OMPI_COMM_WORLD_RANK in 0) LD_PRELOAD= exec \"$@\";; "
          "[23]) ompi_info --version >/dev/null; LD_PRELOAD= \"$@\"; exit;; esac; exec \"$@\"' "
          ">wrapper");
    const char *output = shell("blasmux run " MPIRUN " -n 5 sh wrapper " PLAIN);
    cr_assert(occurrences(output, "right\n") == 5 && occurrences(output, "warning") == 1, "%s",
              output);
    EXPECT_TEXT(output, "of their own: 0, 2-3. ");
    cr_assert_eq(calls_of("psgemm", "unconfirmed"), 2);
}

Test(scalapack, python_may_load_scalapack_late_and_privately)
{
    shell("blasmux run " MPIRUN " -n 2 python3 $ROOT/tests/scalapack/late.py");
    cr_assert_eq(calls_of("pdpotrf", ""), 2);
}
#endif

#ifndef __SANITIZE_ADDRESS__ /* which needs terabytes of address space */
static int pools_kept(const char *wrapper, const char *options)
{
    const char *output =
        shell("rm -rf reports; %s " MPIRUN " -n 2 layouts grids=whole maps=1 %s", wrapper, options);
    cr_assert_eq(occurrences(output, "right\n"), 2, "%s", output);
    return occurrences(output, "keeps a pool\n");
}

/* The pool has 4 MiB. */
Test(scalapack, a_pool_is_kept_only_where_every_rank_has_ample_room)
{
    use_settings("PINNED_MEMORY=4M");
    server_start_last();
    cr_expect_eq(pools_kept("", "size=350 only=pdgemm"), 2);
    cr_expect_eq(pools_kept(with_free_memory(40), "size=350 only=pdgemm"), 0);
    cr_expect_eq(pools_kept("", "size=350 only=pdgemm room=4000"), 2);
    cr_expect_eq(pools_kept("", "size=350 only=pdgemm room=50"), 0);
    cr_expect_eq(pools_kept("", "size=350 only=pdpotrs spoil=nan route=not_finite"), 0);
}
#endif
