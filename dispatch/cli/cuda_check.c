/* Runs `blasmuxd --libraries` in the way that the library starts a server, so that it finds the
 * libraries that a real server would. */
#include "cli/cuda_check.h"

#include <stdio.h>
#include <unistd.h>

#include "client/connect/launch.h"
#include "protocol/library_fact.h"
#include "settings/settings.h"

static const struct {
    const char *check, *title, *without;
} libraries[CUDA_LIBRARY_COUNT] = {
    [LIBRARY_CUBLAS] = {"cublas", "cuBLAS", "every call runs on the CPU"},
    [LIBRARY_CUSOLVER] = {"cusolver", "cuSOLVER", "LAPACK calls run on the CPU"},
};

static bool fact_receive(struct launched server, struct library_fact *fact)
{
    return launch_receive(server, fact, sizeof *fact) == 0 && fact->library >= 0 &&
           fact->library < CUDA_LIBRARY_COUNT;
}

static void outcome_show(struct findings *findings, const struct library_fact *fact)
{
    const char *check = libraries[fact->library].check;
    const char *without = libraries[fact->library].without;
    bool is_wanted = fact->library == LIBRARY_CUBLAS || settings_get()->lapack;
    enum verdict verdict = is_wanted ? VERDICT_PROBLEM : VERDICT_NOTE;
    char remedy[200];
    snprintf(remedy, sizeof remedy,
             "pip install 'blasmux[cu%d]', or set CUDA_HOME to a CUDA %d toolkit", fact->cuda_major,
             fact->cuda_major);
    if (fact->kind == FACT_LOADED)
        finding_add(findings, check, VERDICT_OK, "", "%s, version %s", fact->subject, fact->detail);
    else if (fact->kind == FACT_MISSING)
        finding_add(findings, check, verdict, remedy, "no usable %s was found, so %s",
                    fact->subject, without);
    else
        finding_add(findings, check, verdict,
                    "build blasmux again, with CUDA_HOME set to a toolkit that has it",
                    "this build has no support for %s, so %s (%s: %s)",
                    libraries[fact->library].title, without, fact->subject, fact->detail);
}

/* Shows a fact that follows a library's outcome. A place that lacks the file is shown only if the
 * library was not loaded. */
static void remark_show(struct findings *findings, const struct library_fact *fact, bool is_loaded)
{
    const char *check = libraries[fact->library].check;
    if (fact->kind == FACT_LACKS)
        finding_add(findings, check, VERDICT_NOTE, "install a newer cuSOLVER",
                    "it lacks %s; only the calls that need those run on the CPU", fact->subject);
    else if (fact->kind == FACT_REFUSED)
        finding_add(findings, check, VERDICT_NOTE, "", "passed over %s: %s", fact->subject,
                    fact->detail);
    else if (!is_loaded)
        finding_add(findings, check, VERDICT_NOTE, "", "looked in %s", fact->subject);
}

bool cuda_check(struct findings *findings)
{
    bool is_loaded[CUDA_LIBRARY_COUNT] = {false};
    int outcomes = 0;
    struct launched server = launch((const char *[]){"--libraries", NULL}, environ);
    for (struct library_fact fact; server.output >= 0 && fact_receive(server, &fact);) {
        if (fact.kind == FACT_LOADED || fact.kind == FACT_MISSING || fact.kind == FACT_UNBUILT) {
            outcomes++;
            is_loaded[fact.library] = fact.kind == FACT_LOADED;
            outcome_show(findings, &fact);
        } else {
            remark_show(findings, &fact, is_loaded[fact.library]);
        }
    }
    if (server.output >= 0)
        close(server.output);
    /* cuSOLVER is not looked for without cuBLAS. */
    if (outcomes < (is_loaded[LIBRARY_CUBLAS] ? CUDA_LIBRARY_COUNT : 1))
        finding_add(findings, libraries[outcomes].check, VERDICT_PROBLEM,
                    "install that library again; LD_DEBUG=libs blasmuxd names its file",
                    "blasmuxd crashed or hung while it loaded %s", libraries[outcomes].title);
    return is_loaded[LIBRARY_CUBLAS];
}
