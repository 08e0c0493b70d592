/* Pooled ELPA calls. tests/elpa/solves.c checks each result and route on every rank. */
#include "base/sizes.h"
#include "tests/suite/mpi_jobs.h"

static void solves_open(void)
{
    job_open("elpa_solves");
    if (*shell(
            "library=$(ldd $(command -v elpa_solves_plain) | awk '/libelpa.so.19/ { print $3 }'); "
            "readelf -rW ${library:-/bin/sh} | grep -c MOD_elpa_eigenvectors_a_h_a || true") == '0')
        cr_skip_test("this system's ELPA is too old, or binds its own names");
}

TestSuite(elpa, .init = solves_open, .fini = fixture_close, .timeout = 300);

Test(elpa, every_solver_is_right_on_random_grids_and_layouts)
{
    job_run(6, "seed=1 rounds=5");
    cr_assert_gt(calls_of("elpa_zgeneralized_eigenvectors", ""), 0);
    job_run(
        4, "seed=2 rounds=3 spoil=lower only=dgeneralized_eigenvectors,seigenvectors,ceigenvalues");
}

Test(elpa, a_grid_on_two_nodes_is_gathered_by_messages)
{
    use_simulator("", "STREAMS=1");
    mix_run(2, 2, "BLASMUX_SIM=machine=other BLASMUX_IDLE_EXIT=1s", "rounds=4");
}

Test(elpa, the_gate_is_256_and_a_threshold_may_have_elpas_name)
{
    unsetenv("BLASMUX_SCALAPACK");
    use_settings("MODE=gpu");
    job_run(1, "size=255 only=deigenvalues route=any");
    cr_assert_eq(calls_of("elpa_deigenvalues", "small"), 2);
    use_settings("MODE=auto MIN_SIZE=0,elpa_zeigenvectors=2000");
    job_run(2, "grids=whole size=256 only=deigenvalues,zeigenvalues route=any");
    cr_assert(calls_of("elpa_deigenvalues", "") == 2 &&
              calls_of("elpa_zeigenvalues", "small") == 2);
}

/* ELPA checks an option that it is given, but not one that the environment forces. */
Test(elpa, an_option_that_is_not_pooled_on_any_rank_leaves_the_call_to_elpa)
{
    job_run(2, "grids=whole only=deigenvectors set=timings lone=1 route=elpa");
    job_run(2, "grids=whole only=zeigenvectors set=check_pd route=elpa");
    setenv("ELPA_FORCE_nvidia-gpu", "1", true);
    job_run(1, "only=deigenvalues route=elpa");
}

Test(elpa, autotuning_times_elpa_itself_and_later_calls_are_pooled)
{
    job_run(2, "grids=whole only=deigenvectors size=20 tune=1");
    cr_assert(calls_of("elpa_deigenvectors", "elpa") > 0 &&
              calls_of("elpa_deigenvectors", "") == 2);
}

/* corrupt@6 damages the sixth output of a kernel, which is the inverse of B's Cholesky factor. */
Test(elpa, after_a_failure_elpa_gets_untouched_operands)
{
    job_run(1, "spoil=indefinite only=zgeneralized_eigenvalues route=singular");
    const char *options = "grids=whole size=40 route=any only=dgeneralized_eigenvectors";
    const char *const cases[][2] = {{"fault=kill@3", "server_died"},
                                    {"fault=corrupt@6", "inaccurate"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        use_simulator(cases[i][0], "LOG=info,log STREAMS=1 SCOPE=fault-%d-%d", getpid(), i);
        server_start_last();
        job_run(4, options);
        cr_assert_geq(calls_of("elpa_dgeneralized_eigenvectors", cases[i][1]), 4, "%s: %s",
                      cases[i][0], shell("blasmux report reports"));
    }
    EXPECT_TEXT(shell("cat log"), "elpa_dgeneralized_eigenvectors fell back");
}

#ifndef __SANITIZE_ADDRESS__ /* which must come first in every program that is given a preload */
#define PLAIN "elpa_solves_plain grids=whole only=deigenvectors"

/* In the second job the launcher seems to have ranks on other nodes. */
Test(elpa, run_pools_a_plain_program_and_a_lone_rank_of_any_job)
{
    shell("blasmux run --scalapack always -- " MPIRUN " -n 2 " PLAIN);
    cr_assert_eq(calls_of("elpa_deigenvectors", ""), 2);
    unsetenv("BLASMUX_SCALAPACK");
    shell("rm -r reports; blasmux run --mode gpu -- " MPIRUN
          " -n 1 env OMPI_COMM_WORLD_SIZE=9 " PLAIN " size=256");
    cr_assert_eq(calls_of("elpa_deigenvectors", ""), 1);
}

/* The test patches copies of ELPA and of the program to have the next soname. */
Test(elpa, a_version_that_is_not_known_is_left_alone)
{
    shell("program=$(command -v elpa_solves_plain); "
          "library=$(ldd $program | awk '/libelpa/ { print $3 }'); "
          "sed s/libelpa.so.19/libelpa.so.20/g $library >libelpa.so.20; "
          "sed s/libelpa.so.19/libelpa.so.20/g $program >later; chmod +x later");
    shell("LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH blasmux run --scalapack always -- " MPIRUN
          " -n 2 ./later grids=whole only=deigenvectors,zgeneralized_eigenvalues route=elpa");
    cr_assert_gt(calls_of("elpa_deigenvectors", "elpa"), 0);
}
#endif
