/* Runs MPI jobs for the suite. Each job first deletes the reports of the one before. */
#include "tests/suite/mpi_jobs.h"

static const char *program;

void job_open(const char *name)
{
    program = name;
    fixture_open();
    char options[512];
    const char *given = getenv("ASAN_OPTIONS");
    snprintf(options, sizeof options, "%s:detect_leaks=0", given ? given : ""); /* MPI leaks */
    setenv("ASAN_OPTIONS", options, true);
    setenv("BLASMUX_MODE", "auto", true);
    setenv("BLASMUX_SCALAPACK", "always", true);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", true);
}

void job_run(int ranks, const char *options)
{
    const char *output = shell("rm -rf reports; " MPIRUN " -n %d %s %s", ranks, program, options);
    cr_assert_eq(occurrences(output, "right\n"), ranks, "%s", output);
}

void mix_run(int before, int odd, const char *variables, const char *options)
{
    char line[2048] = "";
    for (int rank = 0; rank < 4; rank++)
        snprintf(line + strlen(line), sizeof line - strlen(line),
                 "%s -n 1 env %s %s grids=whole %s", rank ? " :" : "",
                 rank >= before && rank < before + odd ? variables : "", program, options);
    const char *output = shell("rm -rf reports; " MPIRUN "%s", line);
    cr_assert_eq(occurrences(output, "right\n"), 4, "%s", output);
}

int calls_of(const char *routine, const char *reason)
{
    const char *row =
        shell("blasmux report --json reports | grep '\"%s\".*\"reason\": \"%s\"' || true", routine,
              reason);
    int calls = 0;
    for (; (row = strstr(row, "\"calls\"")); row++)
        calls += (int)json_number(row, "calls");
    return calls;
}
